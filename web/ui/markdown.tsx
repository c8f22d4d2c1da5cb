import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { safe } from "../../src/model/wording.ts";

/** Only a web address is a link, and it says where it leads. Any other would point into the board itself. */
export function WebLink({ href = "", children }: { href?: string | undefined; children?: ReactNode }): ReactNode {
  if (!/^https?:\/\//i.test(href)) return <span title={href}>{children}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {children || href}
    </a>
  );
}

const Heading = ({ children }: { children?: ReactNode }): ReactNode => <p className="heading">{children}</p>;

const COMPONENTS: Components = {
  a: ({ href, children }) => <WebLink href={href}>{children}</WebLink>,
  // Loading an image would tell its host whatever the agent put in the address.
  img: ({ src, alt }) => <WebLink href={String(src ?? "")}>[image{alt && `: ${alt}`}]</WebLink>,
  input: ({ checked }) => (checked ? "[x]" : "[ ]"),
  h1: Heading,
  h2: Heading,
  h3: Heading,
  h4: Heading,
  h5: Heading,
  h6: Heading,
};

/** An agent's words. HTML in them stays text. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
        {safe(text)}
      </ReactMarkdown>
    </div>
  );
});
