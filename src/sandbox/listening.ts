import { existsSync, readFileSync } from "node:fs";
import { runSystemProgram } from "../process/copy.ts";

/** The TCP ports on which something of this machine listens now. */
export async function listeningPorts(): Promise<number[]> {
  if (process.platform === "darwin")
    return portsInNetstat(await runSystemProgram("/usr/sbin/netstat", ["-anp", "tcp"]));
  const tables = ["tcp", "tcp6"].map((name) => `/proc/net/${name}`).filter(existsSync);
  const rows = tables.flatMap((table) => [...readFileSync(table, "utf8").matchAll(/^ *\d+: \w+:(\w+) \S+ 0A /gm)]);
  return rows.map(([, port = ""]) => Number.parseInt(port, 16));
}

export function portsInNetstat(output: string): number[] {
  return [...output.matchAll(/\.(\d+) +\*\.\* +LISTEN/g)].map(([, port]) => Number(port));
}
