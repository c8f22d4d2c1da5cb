import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import which from "which";

export interface OfflineNetwork {
  /** Where the model server answers, as seen from inside. */
  modelUrl: string;
  /** Put before a command so that it runs inside. The command keeps its pid, directory and environment. */
  prefix: [string, ...string[]];
  /** Cuts off the model. Processes that are still inside stay offline, and are the test's to end. */
  close(): Promise<void>;
}

const MODEL_PORT = 8411;
const relay = fileURLToPath(new URL("relay.mjs", import.meta.url));
// `ip` often lives in an sbin directory, which an ordinary user's PATH leaves out.
const PATH = `${process.env.PATH}:/usr/sbin:/sbin`;
// Only root may make a network namespace, so anyone else makes it in a user namespace, and stays who they are.
const isRoot = process.getuid?.() === 0;
const unshareFlags = isRoot ? ["--net"] : ["--net", "--user", "--map-current-user", "--keep-caps"];
const nsenterFlags = isRoot ? ["--net"] : ["--net", "--user", "--preserve-credentials"];

/**
 * Opens a network namespace with nothing to reach but the model server, and the unix sockets of `more`, each at its
 * port. Real agents call home otherwise.
 */
export async function openOfflineNetwork(
  modelSocketPath: string,
  more: Record<number, string> = {},
): Promise<OfflineNetwork> {
  const sockets = JSON.stringify({ [MODEL_PORT]: modelSocketPath, ...more });
  const holder = spawn("unshare", inNewNamespace(process.execPath, relay, sockets), {
    env: { PATH },
    stdio: ["pipe", "pipe", "inherit"],
  });
  await once(holder, "spawn");
  const exited = once(holder, "exit");
  const close = async () => {
    holder.stdin.end();
    await exited;
  };

  for await (const _ of createInterface(holder.stdout)) {
    const interfaces = await listInterfaces(`/proc/${holder.pid}/net/dev`);
    if (interfaces.join() !== "lo") {
      await close();
      throw new Error(`The offline network must have only lo, but it has ${interfaces.join(", ")}.`);
    }
    return {
      modelUrl: `http://127.0.0.1:${MODEL_PORT}`,
      // By full path, because commands get an explicit environment whose PATH may not have it.
      prefix: [which.sync("nsenter", { path: PATH }), `--target=${holder.pid}`, ...nsenterFlags, "--"],
      close,
    };
  }
  throw new Error("The offline network's relay ended before it was listening. Its error is printed above.");
}

/** Why this machine cannot open an offline network, if it cannot. */
export function whyNoOfflineNetwork(): string | undefined {
  const missing = ["unshare", "nsenter", "ip"].filter((tool) => !which.sync(tool, { path: PATH, nothrow: true }));
  if (missing.length > 0) return `${missing.join(", ")} not found: use Linux with util-linux and iproute2`;
  const { status, stderr } = spawnSync("unshare", inNewNamespace("true"), { env: { PATH }, encoding: "utf8" });
  return status === 0 ? undefined : `network namespaces are not allowed here (${stderr.trim()})`;
}

function inNewNamespace(...command: string[]): string[] {
  return [...unshareFlags, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...command];
}

async function listInterfaces(table: string): Promise<string[]> {
  return (await readFile(table, "utf8")).match(/(?<=^ *)\S+(?=:)/gm) ?? [];
}
