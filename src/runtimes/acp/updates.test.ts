import fc from "fast-check";
import { expect, it } from "vitest";
import { holds } from "../../../test/support/fuzz.ts";
import { readElicitation } from "./elicitation.ts";
import { readPermission } from "./permission.ts";
import { ToolCalls } from "./tool-calls.ts";
import { translateUpdate } from "./updates.ts";

const FIELDS = [
  "content",
  "toolCallId",
  "title",
  "kind",
  "status",
  "locations",
  "rawInput",
  "rawOutput",
  "entries",
  "cost",
  "toolCall",
  "options",
  "requestedSchema",
];
const garbled = fc.dictionary(fc.constantFrom(...FIELDS), fc.jsonValue({ maxDepth: 2 }));

it("makes at least one event of any update, however garbled, and reads any request", async () => {
  const name = fc.constantFrom("agent_message_chunk", "tool_call", "tool_call_update", "plan", "usage_update", "other");
  await holds(
    fc.property(fc.array(fc.tuple(name, garbled)), (messages) => {
      const tools = new ToolCalls();
      for (const [sessionUpdate, fields] of messages) {
        expect(
          translateUpdate(sessionUpdate, { ...fields, sessionUpdate }, { sessionId: "s", tools, costSoFar: 0 }),
        ).not.toEqual([]);
        expect(readPermission(fields, tools).title).not.toBe("");
        expect(readElicitation(fields)?.request.title).not.toBe("");
      }
    }),
  );
});

it("reports of a tool call only what each update adds", () => {
  const tools = new ToolCalls();
  const kinds = (update) =>
    translateUpdate("tool_call_update", { toolCallId: "t", ...update }, { sessionId: "s", tools, costSoFar: 0 }).map(
      ({ kind }) => kind,
    );
  const diff = { type: "diff", path: "a", newText: "x" };
  expect(kinds({ title: "Preparing", rawInput: {} })).toEqual(["tool.started"]);
  expect(kinds({ title: "Write a", content: [diff] })).toEqual(["tool.diff", "tool.updated"]);
  expect(kinds({ status: "completed", content: [diff], rawOutput: "done" })).toEqual(["tool.output", "tool.finished"]);
  expect(kinds({ status: "completed" })).toEqual(["tool.updated"]);
});

it.for([
  [{ rawInput: { command: ["git", "commit", "-m", "it's"] } }, { command: String.raw`git commit -m 'it'\''s'` }],
  [{ rawInput: { command: "git", args: ["push"], cwd: "/x" } }, { command: "git push", cwd: "/x" }],
  [{ kind: "execute", title: "rm -r build" }, { command: "rm -r build" }],
  [{ kind: "move", locations: [{ path: "a" }], rawInput: { destination: "/b", text: "/c" } }, { paths: ["a", "/b"] }],
  [{ kind: "fetch", title: "Fetch http://localhost/x" }, { urls: ["http://localhost/x"] }],
])("finds what a permission request reaches (%#)", ([toolCall, action]) => {
  expect(readPermission({ toolCall }, new ToolCalls())).toMatchObject({ action });
});

const step = (text: string, status: string) => ({ text, status });
it.for<[string, object, string, object]>([
  [
    "plan_update",
    { plan: { type: "items", planId: "p", entries: [{ content: "Look", status: "in_progress" }] } },
    "plan.updated",
    { entries: [step("Look", "running")] },
  ],
  [
    "plan_update",
    { plan: { type: "markdown", planId: "p", content: "# Plan\n- [x] Look\n2. Fix" } },
    "plan.updated",
    { entries: [step("Look", "completed"), step("Fix", "pending")] },
  ],
  ["plan_removed", { planId: "p" }, "plan.updated", { entries: [] }],
  ["notice", { severity: "warning", title: "Slow", description: "Very." }, "agent.notice", { text: "Slow: Very." }],
  ["notice", { severity: "error", title: "Quota exceeded" }, "agent.notice", { limit: { resetsAt: null } }],
  ["compaction_update", { status: "in_progress" }, "agent.status", {}],
  [
    "compaction_update",
    { status: "failed", error: "Too long" },
    "agent.notice",
    { text: expect.stringMatching(/Too long/) },
  ],
  ["subagent_update", { sessionId: "child", title: "Explore" }, "agent.notice", { text: "Subagent: Explore" }],
])("translates %s %j", ([name, update, kind, payload]) => {
  expect(translateUpdate(name, update, { sessionId: "s", tools: new ToolCalls(), costSoFar: 0 })).toMatchObject([
    { kind, payload },
  ]);
});
