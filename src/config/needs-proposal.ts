import { homedir } from "node:os";
import { parse } from "yaml";
import * as z from "zod";
import { endpointOf } from "../model/sandbox.ts";
import { USUAL_HOSTS } from "../model/usual-hosts.ts";
import { type HomeSettings, openedFor } from "./home-settings.ts";
import { type ReadFile, readerOf } from "./proposal.ts";

const ENV_FILES = [".env.example", ".env.sample", ".env.template", ".env.test", ".env"];
const COMPOSE_FILES = ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];
const REGISTRY_FILES = [".npmrc", ".yarnrc.yml", "requirements.txt"];

const LOCAL_SERVICE =
  /^(?:export +)?(\w+) *= *["']?(?:jdbc:)?(?!https?:)([a-z]+)[\w+]*:\/\/(?:\S*@)?(?:localhost|127\.0\.0\.1)(?::(\d+))?(?![\w.])/gim;
const REGISTRY = /^[^#;\n]*?(?:registry(?:server)?|index-url) *[=: ] *["']?(https?:\/\/[^\s"']+)/gim;
const REFERENCE = /^[^#;\n]*\$\{([A-Za-z_]\w*)/gm;

const USUAL_PORTS: Record<string, number> = {
  postgres: 5432,
  postgresql: 5432,
  mysql: 3306,
  redis: 6379,
  mongodb: 27017,
  amqp: 5672,
};

const port = z.union([z.string(), z.object({ published: z.string() }).transform(({ published }) => `${published}:0`)]);
const compose = z.object({
  services: z.record(z.string(), z.object({ build: z.unknown().optional(), ports: z.array(port).catch([]) })),
});

/** What a repository seems to need from outside its sandbox, and the user has not yet allowed. */
export function proposeNeeds(repository: string, settings: HomeSettings): { allowHosts: string[]; env: string[] } {
  const read = readerOf(repository);
  const matches = (texts: (string | undefined)[], pattern: RegExp): RegExpExecArray[] => [
    ...texts.join("\n").matchAll(pattern),
  ];
  const services = matches(ENV_FILES.map(read), LOCAL_SERVICE);
  const registrySettings = REGISTRY_FILES.map(read);
  const ports = [
    ...services.flatMap(([, , scheme = "", written]) => written ?? USUAL_PORTS[scheme.toLowerCase()] ?? []),
    ...publishedPorts(read),
  ];
  const hosts = [
    ...ports.map((number) => `localhost:${number}`),
    ...matches(registrySettings, REGISTRY)
      .flatMap(([, url = ""]) => (url.includes("${") ? [] : endpointOf(url)))
      .filter((endpoint) => !USUAL_HOSTS.includes(endpoint)),
  ];
  const userRegistry = read("package.json") && readerOf(homedir())(".npmrc");
  const names = [...services, ...matches([...registrySettings, userRegistry], REFERENCE)].map(([, name = ""]) => name);
  const allowed = openedFor(settings, repository);
  const without = (wanted: string[], had: string[]): string[] => [...new Set(wanted)].filter((it) => !had.includes(it));
  return {
    allowHosts: without(hosts, allowed.allowHosts),
    env: without(names, allowed.env),
  };
}

/** Of ready-made images only: what is built here is the project itself. A file that cannot be read suggests nothing. */
function publishedPorts(read: ReadFile): string[] {
  return COMPOSE_FILES.flatMap((name) => {
    const document: unknown = parse(read(name) ?? "", { schema: "failsafe", logLevel: "silent" });
    return Object.values(compose.safeParse(document).data?.services ?? {})
      .flatMap(({ build, ports }) => (build === undefined ? ports : []))
      .flatMap((mapping) => /(\d+)\}?:\d+(\/tcp)?$/.exec(mapping)?.[1] ?? []);
  });
}
