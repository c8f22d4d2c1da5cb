import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../../support/scratch.ts";

/** The domains that exist in the tests' internet, each with its subdomains. */
export const DOMAINS = [
  "anthropic.com",
  "claude.com",
  "openai.com",
  "chatgpt.com",
  "x.ai",
  "grok.com",
  "googleapis.com",
  "github.com",
  "githubcopilot.com",
  "dashscope.aliyuncs.com",
  "company.example",
];

let made: { authority: string; cert: string; key: string } | undefined;

/** A private CA, and one certificate of its making for all of `DOMAINS`. */
export function certificates() {
  if (made) return made;
  const cwd = scratchFolder();
  const request = (name: string, ...more: string[]) => {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", `${name}.key`];
    const args = ["req", "-x509", "-days", "2", "-subj", `/CN=${name}`, "-out", `${name}.pem`, ...key, ...more];
    execFileSync("openssl", args, { cwd, stdio: "pipe" });
  };
  const names = DOMAINS.flatMap((domain) => [`DNS:${domain}`, `DNS:*.${domain}`]);
  const extensions = [`subjectAltName=${names}`, "basicConstraints=CA:FALSE"].flatMap((each) => ["-addext", each]);
  request("authority");
  request("server", "-CA", "authority.pem", "-CAkey", "authority.key", ...extensions);
  const read = (name: string) => readFileSync(join(cwd, name), "utf8");
  made = { authority: read("authority.pem"), cert: read("server.pem"), key: read("server.key") };
  return made;
}
