import { useEffect, useRef } from "react";

const SEQUENCE_MS = 1000;
const TYPING_MS = 1500;

/** One thing that can be done from the keyboard. The palette and the help list the same ones. */
export interface Command {
  label: string;
  /** One key, or two in a row such as `g b`. */
  keys?: string | undefined;
  run(): void;
}

export interface CommandGroup {
  name: string;
  commands: Command[];
}

const groups = new Set<{ current: CommandGroup }>();

/** Offers commands for as long as the component is shown. */
export function useCommands(name: string, commands: (Command | false | null | undefined)[]): void {
  const group = useRef<CommandGroup>({ name, commands: [] });
  useEffect(() => {
    group.current = { name, commands: commands.filter((command) => !!command) };
  });
  useEffect(() => {
    groups.add(group);
    return () => void groups.delete(group);
  }, []);
}

/** Those of the page come before those of the whole board. */
export function offeredCommands(): CommandGroup[] {
  const offered = [...groups].map(({ current }) => current).filter(({ commands }) => commands.length > 0);
  return offered.sort((a, b) => Number(a.name === "Everywhere") - Number(b.name === "Everywhere"));
}

let lead = { key: "", at: 0 };
/** If a field goes away while someone types in it, the rest of their sentence must not act as commands. */
let typingUntil = 0;

addEventListener("pointerdown", () => {
  typingUntil = 0;
});

addEventListener("keydown", (event) => {
  const { key, timeStamp, target } = event;
  const taken =
    target instanceof Element && target.closest("textarea, select, input:not([type=checkbox], [type=radio])");
  const covered = document.querySelector("[data-modal], [role=menu]");
  const typing = taken || timeStamp < typingUntil;
  typingUntil = typing && !["Escape", "Enter", "Tab"].includes(key) ? timeStamp + TYPING_MS : 0;
  if (event.ctrlKey || event.metaKey || event.altKey || covered) return;
  if (typing) return void (key === "Escape" && (taken as HTMLElement | null)?.blur());
  // A key that is held must not decide one request after another.
  if (event.repeat && key !== "j" && key !== "k") return;
  const typed = timeStamp - lead.at < SEQUENCE_MS && lead.key ? `${lead.key} ${key}` : key;
  const commands = offeredCommands().flatMap((group) => group.commands);
  lead = { key: commands.some(({ keys }) => keys?.startsWith(`${typed} `)) ? typed : "", at: timeStamp };
  const command = commands.find(({ keys }) => keys === typed);
  if (command) event.preventDefault();
  command?.run();
});

export const MOD = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";

/** For a form's `onKeyDown`, so that it can be sent from a field in which Enter makes a new line. */
export function submitOnModEnter(event: React.KeyboardEvent<HTMLFormElement>): void {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  event.currentTarget.querySelector<HTMLButtonElement>("button[type=submit]")?.click();
}
