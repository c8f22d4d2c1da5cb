import { join } from "node:path";
import { afterEach, expect, it, vi } from "vitest";
import { scratchFolder, writeFiles } from "../../test/support/scratch.ts";
import type { Launcher } from "../model/manifest.ts";
import { needsOf } from "./needs.ts";

afterEach(() => void vi.unstubAllEnvs());

function needs(runtime: string, env: Record<string, string>, files = {}, repositoryNames: string[] = []) {
  const home = scratchFolder();
  writeFiles(home, files);
  for (const [name, value] of Object.entries({ ...env, HOME: home })) vi.stubEnv(name, value);
  const launcher = { runtime, statePaths: [], environment: { names: Object.keys(env) } } as unknown as Launcher;
  const found = needsOf(launcher, repositoryNames);
  return { ...found, access: (name: string) => found.paths.find(({ path }) => path === join(home, name))?.access };
}

it("gives a runtime that is set up for a cloud just that cloud's sign-in", () => {
  const settings = { ".claude/settings.json": '{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}' };
  const bedrock = needs("claude-agent-acp", {}, settings);
  expect([".aws", ".config/gcloud/application_default_credentials.json"].map(bedrock.access)).toEqual([
    "read",
    undefined,
  ]);
  expect(bedrock.ownHosts).toContain("*.amazonaws.com");
  expect(needs("claude-agent-acp", { CLAUDE_CODE_USE_BEDROCK: "0" }).access(".aws")).toBeUndefined();
});

it("finds model endpoints in settings and variables, but not in the project's own variables", () => {
  const env = { OPENAI_BASE_URL: "https://models.test/v1", SHOP_BASE_URL: "http://localhost:3000" };
  const files = { ".codex/config.toml": 'base_url = "http://localhost:11434/v1"' };
  expect(needs("codex", env, files, ["SHOP_BASE_URL"]).endpoints).toEqual(["models.test:443", "localhost:11434"]);
});

it("guards the scripts that a user keeps in a runtime's state, and not its sign-in", () => {
  const { access } = needs("claude-agent-acp", {}, { ".claude/status.sh": "", ".claude/.credentials.json": "" });
  expect([".claude", ".claude/status.sh", ".claude/.credentials.json", ".claude.json"].map(access)).toEqual([
    "write",
    "guard",
    undefined,
    "copy",
  ]);
});

it("takes no address of a tool server, of telemetry or in a comment for a model endpoint", () => {
  const settings = `# base_url = "http://localhost:1"
    [mcp_servers.search.env]
    ELASTIC_HOST = "http://localhost:2"
    BASE_URL = "http://localhost:3"
    [otel.exporter.otlp-http]
    endpoint = "http://localhost:4"`;
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: "http://localhost:5" };
  expect(needs("codex", env, { ".codex/config.toml": settings }).endpoints).toEqual([]);
});

it("opens GitHub's API to Copilot only where it signs in there", () => {
  expect(needs("copilot", {}).ownHosts).toContain("api.github.com");
  expect(needs("copilot", { GH_HOST: "shop.ghe.com" }).ownHosts).toEqual(["shop.ghe.com", "*.shop.ghe.com"]);
  expect(needs("copilot", { COPILOT_PROVIDER_BASE_URL: "http://localhost:11434/v1" })).toMatchObject({
    ownHosts: [],
    endpoints: ["localhost:11434"],
  });
});

it("guards what Gemini CLI remembers of a project, and gives it Vertex where its settings choose that", () => {
  const { access, ownHosts } = needs(
    "gemini",
    {},
    {
      ".gemini/tmp/shop/memory/MEMORY.md": "",
      ".gemini/settings.json": '{"security": {"auth": {"selectedType": "vertex-ai"}}}',
    },
  );
  expect(access(".gemini/tmp/shop/memory")).toBe("guard");
  expect(ownHosts).toContain("*.googleapis.com");
});

it("lets no agent write a file from which its next sandbox is worked out", () => {
  const home = scratchFolder();
  vi.stubEnv("HOME", home);
  const launcher = { runtime: "own", statePaths: [join(home, ".own")], environment: { names: [] } };
  expect(needsOf(launcher as unknown as Launcher, []).paths).toEqual(
    expect.arrayContaining([
      { path: join(home, ".own/settings.json"), access: "guard", placeholder: "file" },
      { path: join(home, ".own/.env"), access: "guard", keepMissing: true },
    ]),
  );
});
