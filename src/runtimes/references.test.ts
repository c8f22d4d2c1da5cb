// biome-ignore-all lint/suspicious/noTemplateCurlyInString: These are other programs' placeholders.
import fc from "fast-check";
import { afterEach, expect, it, vi } from "vitest";
import { scratchFolder, writeFiles } from "../../test/support/scratch.ts";
import { referredVariables } from "./needs.ts";
import { variablesNamedIn } from "./references.ts";

afterEach(() => void vi.unstubAllEnvs());

function referred(runtime: string, files: (home: string) => Record<string, string>) {
  const home = scratchFolder();
  writeFiles(home, files(home));
  vi.stubEnv("HOME", home);
  for (const name of ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME"]) vi.stubEnv(name, undefined);
  return referredVariables(runtime, [], "/work/shop").sort();
}

it("finds a variable in each form that a runtime's settings have for one", () => {
  const forms = [
    '"Authorization": "Bearer ${@}"',
    '"url": "${@:-https://example.com}/mcp"',
    '"key": "${env:@}"',
    '"apiKey": "{env:@}"',
    '"token": "$@"',
    '"env": ["@"]',
    'env_key = "@"',
    "bearer_token_env_var='@'",
    'env_vars = [\n  "@",\n]',
    'env_http_headers = { "Team" = "@" }',
    '[model_providers.house.env_http_headers]\n"Team" = "@"\n[next]',
  ];
  const uses = fc.array(fc.tuple(fc.constantFrom(...forms), fc.stringMatching(/^V[A-Z0-9_]{0,12}$/)));
  fc.assert(
    fc.property(uses, fc.constantFrom("\n", "\r\n"), (chosen, end) => {
      const lines = ['"$schema": "x"', 'model = "BIG"', ...chosen.map(([form, name]) => form.replace("@", name))];
      expect(new Set(variablesNamedIn(lines.join(end)))).toEqual(new Set(chosen.map(([, name]) => name)));
    }),
    { seed: 1 },
  );
});

it("takes no variable that settings only speak of", () => {
  const opencode = { ".config/opencode/opencode.json": '{"permission":{"bash":{"*$GITHUB_TOKEN*":"deny"}}}' };
  const codex = { ".codex/config.toml": 'developer_instructions = "Never print $DEPLOY_KEY"' };
  const claude = { ".claude/settings.json": '{"hooks":{"Stop":"notify $PWD"}}' };
  expect(referred("opencode", () => opencode)).toEqual([]);
  expect(referred("codex", () => codex)).toEqual([]);
  expect(referred("claude-agent-acp", () => claude)).toEqual([]);
});

it("takes no variable from a comment", () => {
  const settings = '\ufeff# env_key = "OLD_KEY"\r\nenv_key = "NEW_KEY"\r\n';
  expect(referred("codex", () => ({ ".codex/config.toml": settings }))).toEqual(["NEW_KEY"]);
});

it("gives Codex a cloud's keys only if it is set to use that cloud", () => {
  const withProvider = (name: string) =>
    referred("codex", () => ({ ".codex/config.toml": `model_provider = "${name}"` }));
  expect(withProvider("amazon-bedrock")).toContain("AWS_SECRET_ACCESS_KEY");
  expect(withProvider("openai")).toEqual([]);
});

it("takes Claude's from its servers, hooks and plugins, and not from its history or other projects", () => {
  const server = (name: string) => ({ mcpServers: { one: { env: { KEY: `\${${name}}` } } } });
  const names = referred("claude-agent-acp", (home) => ({
    ".claude.json": JSON.stringify({
      ...server("USER_SERVER"),
      projects: {
        "/work/shop": { ...server("PROJECT_SERVER"), history: ["echo $OLD_PROMPT"] },
        "/work/other": server("OTHER_PROJECT"),
      },
    }),
    ".claude/settings.json": `\ufeff${JSON.stringify({
      hooks: { Stop: [{ hooks: [{ command: "notify $HOOK" }] }] },
      permissions: { allow: ["Bash(curl -u $APPROVED_COMMAND)"] },
    })}`,
    ".claude/plugins/installed_plugins.json": JSON.stringify({ plugins: { one: [{ installPath: `${home}/plugin` }] } }),
    "plugin/.mcp.json": JSON.stringify(server("PLUGIN_SERVER")),
  }));
  expect(names).toEqual(["HOOK", "PLUGIN_SERVER", "PROJECT_SERVER", "USER_SERVER"]);
});
