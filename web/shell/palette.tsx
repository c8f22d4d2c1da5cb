import { Command } from "cmdk";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import { pathOf } from "../../src/model/paths.ts";
import { safeLine } from "../../src/model/wording.ts";
import { cards } from "../api/live.ts";
import { hasWords, useSearch } from "../board/search.ts";
import { useCell } from "../ui/cell.ts";
import { MOD, offeredCommands } from "../ui/commands.ts";
import { Keys } from "../ui/controls.tsx";
import { Modal } from "../ui/dialog.tsx";

const LISTED_TASKS = 8;
const OTHER_KEYS = [
  { label: "Find a task or a command", keys: `${MOD} K` },
  { label: "Send what you wrote", keys: `${MOD} ↵` },
  { label: "Leave a field or a dialog", keys: "Esc" },
];

export function Palette({ onClose }: { onClose(): void }): ReactNode {
  const [, navigate] = useLocation();
  const [search, setSearch] = useState("");
  const { matches } = useSearch(search);
  const found = (useCell(cards) ?? []).filter((card) => ["task", "design"].includes(card.kind) && matches(card));
  // The board shows neither designs nor archived tasks, so those are all listed here.
  const more = found.slice(LISTED_TASKS).filter(({ kind, phase }) => kind === "task" && phase !== "archived");
  const tasks = found.filter((card, position) => position < LISTED_TASKS || (search !== "" && !more.includes(card)));
  const groups = offeredCommands()
    .map(({ name, commands }) => ({ name, commands: commands.filter(({ label }) => hasWords(label, search)) }))
    .filter(({ commands }) => commands.length > 0);
  const choose = (run: () => void) => (): void => {
    onClose();
    // Once the dialog has given focus back, so that a command can move it.
    setTimeout(run);
  };
  return (
    <Modal title="Find a task or a command" look="bare" onClose={onClose}>
      <Command label="Find a task or a command" shouldFilter={false} vimBindings={false} loop>
        <Command.Input value={search} onValueChange={setSearch} placeholder="Find a task or a command" />
        <Command.List>
          <Command.Empty>Nothing matches.</Command.Empty>
          {groups.map(({ name, commands }) => (
            <Command.Group key={name} heading={name}>
              {commands.map(({ label, keys, run }) => (
                <Command.Item key={label} value={`${name} ${label}`} onSelect={choose(run)}>
                  <span className="clip">{label}</span>
                  {keys && <Keys keys={keys} />}
                </Command.Item>
              ))}
            </Command.Group>
          ))}
          {tasks.length > 0 && (
            <Command.Group heading="Tasks and designs">
              {tasks.map((card) => (
                <Command.Item key={card.id} value={card.id} onSelect={choose(() => navigate(pathOf(card)))}>
                  <span className="clip">{safeLine(card.title)}</span>
                  <code className="id">{card.id}</code>
                </Command.Item>
              ))}
              {more.length > 0 && (
                <Command.Item value="more" onSelect={choose(() => navigate(`/?${new URLSearchParams({ q: search })}`))}>
                  <span className="muted">{more.length} more, on the board</span>
                </Command.Item>
              )}
            </Command.Group>
          )}
        </Command.List>
      </Command>
    </Modal>
  );
}

export function Help({ onClose }: { onClose(): void }): ReactNode {
  const groups = [...offeredCommands(), { name: "While you type", commands: OTHER_KEYS }]
    .map(({ name, commands }) => ({
      name,
      commands: commands.flatMap(({ label, keys }) => (keys ? { label, keys } : [])),
    }))
    .filter(({ commands }) => commands.length > 0);
  return (
    <Modal title="Keyboard shortcuts" look="wide" onClose={onClose}>
      <div className="help">
        {groups.map(({ name, commands }) => (
          <section key={name}>
            <h3>{name}</h3>
            <dl>
              {commands.map(({ label, keys }) => (
                <div key={label}>
                  <dt className="clip">{label}</dt>
                  <dd>
                    <Keys keys={keys} spoken />
                  </dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
    </Modal>
  );
}
