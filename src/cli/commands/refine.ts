import { openLibrary } from "../../library/library.ts";
import { safe } from "../../model/wording.ts";
import { catchInterrupt } from "../attend.ts";
import { type ExitCode, note, print } from "../output.ts";
import { paint } from "../text.ts";
import { type RunFlags, runOptions } from "./launch.ts";

/** Only the title and the prompt go to standard output, so that they can be piped into `belay run -`. */
export async function refine(rough: string, flags: RunFlags): Promise<ExitCode> {
  const options = await runOptions(rough, flags);
  note(paint("dim", "The agent is reading the repository.", process.stderr));
  const refined = await (await openLibrary()).refine({ ...options, signal: catchInterrupt().signal });
  return print(flags, refined, ({ title, prompt }) => safe(`${title}\n\n${prompt}`));
}
