import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { gate } from "../../test/support/scratch.ts";
import { Redactor } from "../secrets/redactor.ts";
import { TurnWatch } from "./turn-watch.ts";

const LIMITED = "429 Too Many Requests\n";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function startWatch() {
  const entries = [];
  const limits = [];
  const watch = new TurnWatch({
    redactor: new Redactor([]),
    patienceMs: undefined,
    record: (entry) => entries.push(entry),
    giveUp: (limit) => limits.push(limit),
  });
  watch.start();
  const emit = (kind: string, payload: object) => watch.onEntry({ kind, payload });
  const retryIn = (seconds: number) =>
    emit("agent.notice", { text: "Limited", limit: { resetsAt: new Date(Date.now() + seconds * 1000).toISOString() } });
  const pass = (seconds: number) => vi.advanceTimersByTime(seconds * 1000);
  return { watch, entries, limits, emit, retryIn, pass };
}

describe("a limit", () => {
  it("ends a turn that stays silent after it, and not before its time", () => {
    const { watch, limits, pass } = startWatch();
    watch.onStderr(LIMITED);
    pass(119);
    expect(limits).toEqual([]);
    pass(600);
    expect(limits).toEqual([{ text: LIMITED.trim(), resetsAt: undefined }]);
  });

  it("does not end a turn whose command is still at work", () => {
    const { limits, pass, retryIn, emit } = startWatch();
    emit("tool.started", { toolCallId: "tests" });
    retryIn(1);
    pass(3600);
    expect(limits).toEqual([]);
  });

  it("ends it sooner if its reset is far off", () => {
    const { limits, pass, retryIn } = startWatch();
    const resetsAt = Date.now() + 7200_000;
    retryIn(7200);
    pass(30);
    expect(limits).toEqual([{ text: "Limited", resetsAt }]);
  });

  it("ends a turn that keeps meeting it, without taking the next attempt for the reset", () => {
    const { limits, pass, retryIn } = startWatch();
    for (let attempt = 0; attempt < 5; attempt++) {
      retryIn(30);
      pass(30);
    }
    expect(limits).toEqual([{ text: "Limited", resetsAt: undefined }]);
  });

  it("is forgotten each time that the model answers, and its wait does not count as time to think", () => {
    const { limits, pass, retryIn, emit } = startWatch();
    for (let call = 0; call < 5; call++) {
      retryIn(100);
      pass(200);
      emit("message.delta", { text: "Past it." });
    }
    pass(3600);
    expect(limits).toEqual([]);
  });

  it("is not looked for in the conversation, or in what a command prints", () => {
    const { watch, limits, pass, emit } = startWatch();
    emit("message.delta", { text: LIMITED });
    emit("tool.started", { toolCallId: "t" });
    emit("tool.output", { toolCallId: "t", text: LIMITED });
    watch.onStderr(LIMITED);
    pass(3600);
    expect(limits).toEqual([]);
  });
});

describe("silence", () => {
  it("is recorded once, again when the log changes, and as over", () => {
    const { watch, entries, pass, emit } = startWatch();
    const since = new Date().toISOString();
    pass(600);
    watch.onStderr("\x1b[2mconnecting\x1b[0m\n");
    pass(600);
    emit("message.delta", { text: "Back." });
    expect(entries).toEqual([
      { kind: "silence.observed", payload: { since, stderr: "" } },
      { kind: "silence.observed", payload: { since, stderr: "connecting" } },
      { kind: "silence.ended", payload: {} },
    ]);
  });

  it("costs few events when the agent logs all day", () => {
    const { watch, entries, pass } = startWatch();
    for (let minute = 0; minute < 24 * 60; minute++) {
      watch.onStderr(`waiting ${minute}\n`);
      pass(60);
    }
    expect(entries.length).toBeLessThan(40);
  });

  it("is not the time that a person takes to decide, or that the machine sleeps", async () => {
    const { watch, entries, limits, pass } = startWatch();
    const decision = gate();
    const decided = watch.during(decision.opened);
    watch.onStderr(LIMITED);
    pass(3600);
    decision.open();
    await decided;
    vi.setSystemTime(Date.now() + 3600_000);
    pass(29);
    expect({ entries, limits }).toEqual({ entries: [], limits: [] });
  });
});
