import * as z from "zod";
import type { ToolServer } from "../model/tool-server.ts";
import { choice, section, texts, variableNames } from "./settings-file.ts";

// Agents join a server's name to its tools' with two underscores, and some take a dot for a path in their settings.
const NAME = /^(?=.{1,32}$)[a-z][a-z\d]*([_-][a-z\d]+)*$/i;
const HEADER_VALUE = /^(?<prefix>[A-Za-z]{1,16} )?\$(?<variable>[A-Za-z_]\w*)$/;
const CREDENTIAL_PARAMETER = /(key|token|secret|password|auth|signature)$/i;

const url = z
  .string()
  .refine((text) => /^https?:\/\//.test(text) && URL.canParse(text), {
    error: "must be an address that starts with http:// or https://.",
    abort: true,
  })
  .refine((text) => {
    const { username, password, searchParams } = new URL(text);
    return !username && !password && ![...searchParams.keys()].some((key) => CREDENTIAL_PARAMETER.test(key));
  }, "holds a credential, which would be stored. Send it from a variable, under `headers`.");

const entry = section({
  /** The program of a local server: a name on `PATH`, or a path. A server has either this or `url`. */
  command: z.string().min(1, "must not be empty.").optional(),
  /** That program's arguments. */
  args: z.array(z.string()).optional(),
  /** The names of the variables that it gets, besides the usual ones. */
  env: variableNames,
  /** The address of a remote server. */
  url: url.optional(),
  /** How to reach that address. The default is `http`. */
  transport: choice(["http", "sse"]).optional(),
  /** Headers for a remote server. Each value names a variable, as in `$TOKEN` or `Bearer $TOKEN`. */
  headers: z
    .record(
      z.string().regex(/^[\w-]+$/, "must be the name of a header."),
      z.string().regex(HEADER_VALUE, "must name a variable, as in `$TOKEN` or `Bearer $TOKEN`, and not hold a value."),
    )
    .optional(),
  /** The exact names of tools that no agent may call. */
  deny: texts,
  /** The exact names of tools whose calls need your approval. */
  ask: texts,
});
type Entry = z.infer<typeof entry>;

/** The `toolServers` section, as a list. */
export const toolServers: z.ZodType<ToolServer[]> = z
  .record(
    z.string().regex(NAME, "must be up to 32 letters, digits and single dashes or underscores, a letter first."),
    entry.superRefine((written, context) => {
      const message = findConflict(written);
      if (message) context.addIssue({ code: "custom", message });
    }),
  )
  .default({})
  .transform((entries) => Object.entries(entries).map(([name, written]) => toServer(name, written)));

function findConflict({ command, args, env, url, transport, headers, deny, ask }: Entry): string | undefined {
  if ((command === undefined) === (url === undefined)) return "needs either `command` or `url`, and not both.";
  if (command && (transport || headers)) return "has a `command`, so it takes neither `transport` nor `headers`.";
  if (url && (args || env.length > 0)) return "has a `url`, so it takes neither `args` nor `env`. Use `headers`.";
  const both = deny.find((tool) => ask.includes(tool));
  return both && `lists "${both}" under both \`deny\` and \`ask\`. Keep one.`;
}

function toServer(name: string, written: Entry): ToolServer {
  const { command = "", args = [], env, url, transport = "http", deny, ask } = written;
  if (!url) return { name, transport: "stdio", command, args, env, deny, ask };
  const headers = Object.entries(written.headers ?? {}).map(([header, value]) => {
    const { prefix = "", variable = "" } = HEADER_VALUE.exec(value)?.groups ?? {};
    return { name: header, prefix, variable };
  });
  return { name, transport, url, headers, deny, ask };
}
