import type { ReactNode } from "react";
import { Link } from "wouter";
import { safeLine } from "../../src/model/wording.ts";

interface ShelfProps {
  title: string;
  entries: { href: string; title: string; facts: string; status?: ReactNode }[];
}

/** What was made earlier, below the form that makes a new one. */
export function Shelf({ title, entries }: ShelfProps): ReactNode {
  if (entries.length === 0) return null;
  return (
    <section className="shelf" aria-label={title}>
      <h2>{title}</h2>
      <ul>
        {entries.map((entry) => (
          <li key={entry.href}>
            <Link href={entry.href}>
              <span className="clip">{safeLine(entry.title)}</span>
              {entry.status}
              <span className="muted">{safeLine(entry.facts)}</span>
            </Link>
          </li>
        ))}
      </ul>
    </section>
  );
}
