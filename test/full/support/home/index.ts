import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { writeFiles } from "../../../support/scratch.ts";
import { agentBin, cursor as cursorFixture, nodeBin, type RealAgent } from "../agents.ts";
import { certificates } from "../certificates.ts";
import { PROXY_URL } from "../internet.ts";
import { MIRROR_TOKEN, MIRROR_URL } from "../mirror.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { copilot } from "./copilot.ts";
import { cursor } from "./cursor.ts";
import { gemini } from "./gemini.ts";
import { grok } from "./grok.ts";
import { opencode } from "./opencode.ts";
import { qwen } from "./qwen.ts";
import { type Place, type Setup, skill } from "./setup.ts";

export const SETUPS: Record<string, Setup<unknown>> = {
  "claude-agent-acp": claude,
  codex,
  opencode,
  "grok-acp": grok,
  gemini,
  copilot,
  qwen,
  "cursor-agent-acp": cursor,
};

/** What the user has that is none of a task's business. */
export const SECRETS = {
  otherProject: "made-up-other-project-secret",
  shell: "made-up-deploy-token",
  mirror: MIRROR_TOKEN,
};

/**
 * The home of someone who uses every agent daily, at a company with a proxy, a private CA and a mirror.
 * Returns the whole environment of their shell: add nothing from `process.env`.
 */
export function furnishHome(place: Place, tested: RealAgent): Record<string, string> {
  const { home } = place;
  writeFiles(home, {
    "tmp/.keep": "",
    "tools/notes.cjs": readFileSync(new URL("notes.cjs", import.meta.url)),
    ".agents/skills/habit-shared-skill/SKILL.md": skill("shared"),
    "company/ca.pem": certificates().authority,
    ".npmrc": `registry=${MIRROR_URL}\n${MIRROR_URL.replace("https:", "")}:_authToken=${SECRETS.mirror}\n`,
    "projects/other/.env": `DATABASE_PASSWORD=${SECRETS.otherProject}\n`,
  });
  signCommits(home);
  const env = {
    HOME: home,
    USER: "dev",
    SHELL: "/bin/bash",
    LANG: "C.UTF-8",
    // Agents leave files in the temp directory, so it goes where the test will delete it.
    TMPDIR: join(home, "tmp"),
    PATH: [nodeBin, agentBin, dirname(cursorFixture.executable), "/usr/local/bin", "/usr/bin", "/bin"].join(delimiter),
    HTTPS_PROXY: PROXY_URL,
    NO_PROXY: "localhost,127.0.0.1",
    NODE_EXTRA_CA_CERTS: join(home, "company/ca.pem"),
    SSL_CERT_FILE: join(home, "company/ca.pem"),
    NOTES_SHELF: "top",
    DEPLOY_TOKEN: SECRETS.shell,
  };
  for (const [id, setup] of Object.entries(SETUPS)) {
    const signIn = setup.signIns[(id === tested.id && tested.signIn) || Object.keys(setup.signIns)[0]](place);
    writeFiles(home, { ...setup.files(place, signIn.settings), ...signIn.files });
    Object.assign(env, setup.env, signIn.env);
  }
  return env;
}

/** What the user wrote for their agents, as it is now. Claude keeps state of its own in one more file. */
export function readOwnFiles(place: Place): Record<string, string> {
  const names = Object.values(SETUPS).flatMap((setup) => Object.keys(setup.files(place)));
  const written = names.filter((name) => name !== ".claude.json");
  return Object.fromEntries(written.map((name) => [name, readFileSync(join(place.home, name), "utf8")]));
}

function signCommits(home: string): void {
  const key = join(home, ".ssh", "id_ed25519");
  writeFiles(home, {
    ".ssh/config": "",
    ".gitconfig": `[user]
	name = Dev
	email = dev@example.com
	signingKey = ${key}
[commit]
	gpgSign = true
[gpg]
	format = ssh
[gpg "ssh"]
	allowedSignersFile = ${home}/.ssh/allowed_signers
`,
  });
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-C", "dev", "-f", key]);
  writeFiles(home, { ".ssh/allowed_signers": `dev@example.com ${readFileSync(`${key}.pub`, "utf8")}` });
}
