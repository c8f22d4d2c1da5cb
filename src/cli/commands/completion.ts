import * as z from "zod";
import { type Catalog, type Command, command } from "../command.ts";
import { renderAnswer, SCRIPTS, SHELLS } from "../completion/scripts.ts";
import { print } from "../output.ts";

const FIELDS = { shell: z.enum(SHELLS), words: z.array(z.string()) };

export function completionOf(catalog: Catalog): Command<Record<never, never>, typeof FIELDS> {
  return command({
    summary: "Print a script that completes commands, flags and ids in bash, zsh or fish",
    group: "Set up",
    arguments: "<shell> [words...]",
    more: "Install it once, and open a new shell. At each Tab, the script runs this command with the words that you have typed.",
    examples: [
      {
        line: "belay completion bash > ~/.belay.bash && echo '. ~/.belay.bash' >> ~/.bashrc",
        does: "For bash. On macOS, add it to ~/.bash_profile instead",
      },
      {
        line: "belay completion zsh > ~/.belay.zsh && echo '. ~/.belay.zsh' >> ~/.zshrc",
        does: "For zsh",
      },
      { line: "belay completion fish > ~/.config/fish/completions/belay.fish", does: "For fish" },
    ],
    json: "`{script}`. With words, `{suggestions}`",
    own: FIELDS,
    async action(_, { shell, words, ...flags }) {
      if (words.length === 0) return print(flags, { script: SCRIPTS[shell] }, ({ script }) => script);
      const suggestions = await (await import("../completion/suggest.ts")).suggest(catalog, words);
      return print(flags, { suggestions }, () => renderAnswer(suggestions));
    },
  });
}
