import * as z from "zod";
import { type Batch, describeProgress } from "../../model/batch.ts";
import { DELIVERIES } from "../../model/course.ts";
import { name } from "../../operations/fields.ts";
import { course, cursor, issue, nextCursor, place, seconds, text, waitForPerson } from "../fields.ts";
import { offsetOf, pageOfList } from "../paging.ts";
import { startingFolder } from "../reach.ts";
import { type Call, READS, STOPS, tool, WORKS } from "../tool.ts";
import { waitEnded, waitOn } from "../waiting.ts";
import { wordStep } from "../words.ts";

const batch = name.describe("The batch's id.");

const member = z.strictObject({
  id: name.describe("A short name, by which others come after it."),
  prompt: z.string().optional().describe("What to do. Needed without `issue`."),
  issue,
  after: z.array(name).optional().describe("The ids of the tasks whose work it starts from."),
  ...course,
  deliver: z.enum(DELIVERIES).optional().describe("In place of the batch's."),
});

const batchResult = z.looseObject({
  id: z.string(),
  state: z.string().describe("running, done, stopped, or needs-you when a task cannot go on by itself."),
  progress: z.string().describe("Of all its tasks, also those on other pages."),
  tasks: z.array(
    z.looseObject({
      id: z.string(),
      taskId: z.string().nullable().describe("What the other tools take as `task`."),
      state: z.string(),
      reason: z.string().nullable().describe("It may quote an agent, whose words are unverified."),
      advice: z.string().optional(),
    }),
  ),
  nextCursor,
});

export const startBatch = tool({
  title: "Start a batch",
  description:
    "Start several tasks as a graph. They run side by side, each after those that it names, and are checked, reviewed and fixed with nobody there. A task's own arguments win over the batch's, but its checks are added. Returns at once: call get_batch with `waitSeconds` next.",
  input: { tasks: z.array(member).min(1), title: text("What to call the batch."), ...place, ...course },
  output: batchResult,
  annotations: { ...WORKS, openWorldHint: true },
  async run({ repository, base, ...file }, call) {
    const cwd = startingFolder(call.reach, repository);
    const input = { text: JSON.stringify(file), file: "batch", cwd, base };
    return showBatch(await call.client.call("batch", input, call.signal), 0, call);
  },
});

export const getBatch = tool({
  title: "Read or wait for a batch",
  description:
    "Report on each task of a batch. With `waitSeconds`, first wait until the batch has ended or a person must decide a request. Cancelling the wait does not stop the batch.",
  input: {
    batch,
    waitSeconds: seconds.default(0).describe("Keep it below your own limit for a tool call. 45 suits most."),
    waitForPerson,
    cursor,
  },
  output: batchResult.extend({ waitEnded }),
  annotations: READS,
  async run({ batch, waitSeconds, waitForPerson, cursor }, call) {
    const offset = offsetOf(cursor);
    const read = (): Promise<Batch> => call.client.call("showBatch", { batch });
    const look = async () => {
      const now = await read();
      const hasRequest = now.tasks.some(({ next }) => next?.input.request !== undefined);
      // A task that has a request goes on as soon as it is decided.
      return { isIdle: now.state !== "running" && !hasRequest, hasRequest, activity: describeProgress(now) };
    };
    const waitEnded = await waitOn(look, { seconds: waitSeconds, waitForPerson }, call);
    return { waitEnded, ...showBatch(await read(), offset, call) };
  },
});

export const stopBatch = tool({
  title: "Stop a batch",
  description: "Stop a batch's live runs, and start no more. Only a person can resume it.",
  input: { batch },
  output: batchResult,
  annotations: STOPS,
  run: async (input, call) => showBatch(await call.client.call("stopBatch", input), 0, call),
});

function showBatch(batch: Batch, offset: number, call: Call): object {
  const tasks = batch.tasks.map((task) => ({ ...task, ...(task.next && { advice: wordStep(task.next, call) }) }));
  const { items, nextCursor } = pageOfList(tasks, offset);
  return { progress: describeProgress(batch), nextCursor, ...batch, tasks: items };
}
