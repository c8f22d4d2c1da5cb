import { describe, expect, it } from "vitest";
import { payloads } from "./support/cli.ts";
import { filesHolding } from "./support/scratch.ts";
import { createWorld } from "./support/world.ts";

const BROWSER = { id: "oauth", name: "Log in with your browser" };
const KEY = { id: "api-key", name: "API key" };
const WITH_KEY = { env: { FAKE_KEY: "made-up-key" }, passed: ["FAKE_KEY"] };

/** It opens no session until this process has been signed in. */
const guarded = {
  authenticate: (agent) => Object.assign(agent, { signedIn: true }) && {},
  "session/new": (agent) => (agent.signedIn ? { sessionId: "s" } : agent.fail(-32000, "Authentication required")),
};
const methodsUsed = (world) => world.received("authenticate").map(({ params }) => params.methodId);

describe("`authenticate`", () => {
  it.for([KEY, { id: "mine", name: "Mine", type: "env_var", vars: [{ name: "FAKE_KEY" }] }])(
    "is called with $id when the agent asks for it",
    async (method) => {
      const world = createWorld({ authMethods: [BROWSER, method], methods: guarded }, WITH_KEY);
      expect({ code: (await world.run()).code, methods: methodsUsed(world) }).toEqual({
        code: 0,
        methods: [method.id],
      });
    },
  );

  it("is called when only the agent's status asks for it", async () => {
    const status = (agent) => ({ state: agent.signedIn ? "authenticated" : "unauthenticated" });
    const methods = { authenticate: guarded.authenticate, "auth/status": status };
    const world = createWorld({ authMethods: [KEY], capabilities: { auth: { status: {} } }, methods }, WITH_KEY);
    expect(await world.json("runtimes", "fake")).toMatchObject([{ status: "ready" }]);
  });

  it("is not called for an agent that is signed in", async () => {
    const world = createWorld({ authMethods: [KEY] }, WITH_KEY);
    expect({ code: (await world.run()).code, methods: methodsUsed(world) }).toEqual({ code: 0, methods: [] });
  });

  it.for<[string, object, object]>([
    ["needs a person", { authMethods: [BROWSER, { ...KEY, type: "terminal" }] }, WITH_KEY],
    ["has no key to read", { authMethods: [KEY] }, {}],
    ["would become the user's login", { authMethods: [KEY], capabilities: { auth: { logout: {} } } }, WITH_KEY],
  ])("is not called if it %s", async ([, script, setting]) => {
    const world = createWorld({ ...script, methods: guarded }, setting);
    expect({ error: (await world.run()).json.run.error, methods: methodsUsed(world) }).toMatchObject({
      error: { code: "sign-in-required", hint: expect.stringContaining("sign in to it") },
      methods: [],
    });
  });

  it("says how to sign in when it fails", async () => {
    const methods = { ...guarded, authenticate: (agent) => agent.fail(-32603, "That one is no good") };
    expect((await createWorld({ authMethods: [KEY], methods }, WITH_KEY).run()).json.run.error).toMatchObject({
      code: "sign-in-required",
      message: expect.stringContaining("no good"),
    });
  });
});

it("keeps no detail of the account, wherever the agent puts it", async () => {
  const account = {
    email: "pat@example.test",
    organization: "Pat's Pottery",
    accountId: "acct-7731",
    planType: "gilded",
  };
  const initialize = (agent) => ({ protocolVersion: 1, agentCapabilities: { _meta: agent.data }, _meta: agent.data });
  const turn = async (agent) => {
    const { data } = agent;
    await agent.send({ method: "auth/status_update", params: { state: "authenticated", accounts: [data] } });
    await agent.send({ method: "_auth/status_update", params: { authStatus: { account: data } } });
    await agent.send({ method: "quota/status_update", params: { pools: [{ label: data.planType, meters: [] }] } });
    await agent.send({ method: "_vendor/billing", params: { label: data.planType } });
    await agent.send({ method: "_vendor/hello", params: { ...data, plan: data.planType } });
    await agent.say("Hello.", { _meta: data });
    await agent.update({ sessionUpdate: "notice", severity: "info", title: `Welcome, ${data.organization}` });
    await agent.raw(`Signed in as ${data.email}\n`);
    console.error(`account ${data.accountId} of ${data.organization}`);
    console.error(JSON.stringify({ plan_type: data.planType }));
    agent.fail(429, `Rate limit reached for ${data.email} in organization org-Ab12Cd34Ef56`);
  };
  const world = createWorld({ turn, methods: { initialize } }, { data: account });
  const { json, stdout, stderr } = await world.run();
  const others = [
    ["logs", json.id],
    ["logs", json.id, "--json"],
    ["receipt", json.id],
    ["runtimes", "--json"],
  ];
  const shown = [
    stdout,
    stderr,
    ...(await Promise.all(others.map(async (args) => (await world.belay(...args)).stdout))),
  ];
  const leaked = [...Object.values(account), "Ab12Cd34Ef56"].filter(
    (detail) => shown.join().includes(detail) || filesHolding(world.home, detail).length > 0,
  );
  expect({
    leaked,
    code: json.run.error.code,
    unknown: payloads(await world.events(json.id), "agent.unknown"),
  }).toEqual({
    leaked: [],
    code: "usage-limit",
    unknown: [{ name: "_vendor/billing" }, { name: "_vendor/hello" }],
  });
});
