import { Command, InvalidArgumentError, Option } from "commander";
import { DISCUSSION_MODES } from "../model/discussion.ts";
import { APPROVAL_PRESETS, SANDBOX_MODES } from "../model/task.ts";
import { VERSION } from "../model/version.ts";
import type { ExitCode } from "./output.ts";

// Each command's code is loaded only when it runs, so that start-up stays short.
const launch = () => import("./commands/launch.ts");
const tasks = () => import("./commands/tasks.ts");
const requests = () => import("./commands/requests.ts");
const evidence = () => import("./commands/evidence.ts");
const deliver = () => import("./commands/deliver.ts");
const race = () => import("./commands/race.ts");
const discuss = () => import("./commands/discuss.ts");
const design = () => import("./commands/design.ts");
const worker = () => import("./commands/worker.ts");

const FORCE = ["--force", "go on despite failed or stale evidence; it is recorded"] as const;
const DETACH = ["--detach", "return at once; the run goes on"] as const;
const ATTACH = ["--attach <file>", "a text file or an image to send along (repeats)", repeated] as const;
const NEW_SESSION = ["--new-session", "keep the files, but start a new conversation"] as const;

function approvalsOption(): Option {
  return new Option("--approvals <preset>", "what the agent may do without asking").choices(APPROVAL_PRESETS);
}

function sandboxOption(): Option {
  return new Option("--sandbox <mode>", "whether the agent must be confined").choices(SANDBOX_MODES);
}

function withModel(command: Command): Command {
  return command
    .option("--model <id>", "one of the agent's models")
    .option("--effort <level>", "one of the agent's reasoning levels");
}

function withRunOptions(command: Command): Command {
  return withModel(command)
    .addOption(approvalsOption())
    .addOption(sandboxOption())
    .option("--check <command>", "a check for Belay to run afterwards (repeats)", repeated)
    .option("--fix <times>", "return failed checks to the agent, up to this many times", Number)
    .option(...ATTACH)
    .option("--max-tokens <count>", "stop a run that reports more tokens", positiveInteger)
    .option("--max-cost <amount>", "stop a run that reports a higher cost", Number)
    .option("--base <ref>", "the commit to start from (default: HEAD)")
    .option("--from <discussion>", "send a discussion along with the prompt")
    .option("--after <task>", "start once that task is merged (repeats)", repeated)
    .option("--remote", "run it on a worker, through the running board")
    .option(...DETACH)
    .option("--dry-run", "show the launch manifest and start nothing");
}

function withDeliveryOptions(command: Command): Command {
  return command
    .option("--into <branch>", "the branch to deliver to (default: the one that the task started from)")
    .option("-m, --message <text>", "the commit message")
    .option("--squash", "make one commit, in place of the task's own")
    .option("--no-verify", "skip the commit hooks")
    .option(...FORCE)
    .option(...DETACH);
}

function withBoardOptions(command: Command): Command {
  return command
    .option("--port <number>", "the board's port on this machine; 0 takes a free one", port)
    .option("--no-open", "only print the board's address");
}

function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) < 65_536) return Number(text);
  throw new InvalidArgumentError("It must be a whole number from 0 to 65535.");
}

function repeated(next: string, earlier: string[] = []): string[] {
  return [...earlier, next];
}

function positiveInteger(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number above 0.");
}

export function createProgram(finish: (code: ExitCode) => void): Command {
  const program = new Command("belay")
    .description(
      "Give a task to a coding agent in its own Git worktree, decide what it may do, and get what Belay verified.",
    )
    .version(VERSION)
    .addHelpText("after", "\nNew here? `belay demo` needs no account.")
    .exitOverride()
    .configureOutput({ outputError() {} });

  const command = <Module, Name extends keyof Module>(
    usage: string,
    summary: string,
    load: () => Promise<Module>,
    name: Name,
  ): Command =>
    program
      .command(usage)
      .description(summary)
      .option("--json", "print JSON, and never prompt")
      .action(async (...args: unknown[]) =>
        finish(await ((await load())[name] as (...args: unknown[]) => Promise<ExitCode>)(...args)),
      );

  program.commandsGroup("Start work:");
  withRunOptions(
    command("run <prompt>", "make a task and run it (a prompt of - is read from standard input)", launch, "run").option(
      "--runtime <id>",
      "the agent to use; `belay runtimes` lists them",
    ),
  ).option("--backlog", "write the task now, and leave it for `belay start`");
  command("start <task>", "start a task from the backlog", launch, "start").option(...DETACH);
  withRunOptions(
    command("race <prompt>", "run one prompt on several agents, and rank the results", race, "race").option(
      "--runtime <id[:model]>",
      "an agent to race (repeats)",
      repeated,
    ),
  );
  withModel(
    command(
      "refine <prompt>",
      "have an agent turn a rough request into a prompt",
      () => import("./commands/refine.ts"),
      "refine",
    ).option("--runtime <id>", "the agent to ask"),
  )
    .addOption(sandboxOption())
    .option(...ATTACH);
  command("send <task> [prompt]", "follow up in the same session; queued during a run", launch, "send")
    .option("--findings", "send along all of the review's findings")
    .option("--finding <number>", "send along one finding (repeats)", (text, earlier: number[] = []) => [
      ...earlier,
      positiveInteger(text),
    ])
    .option("--failed-checks", "send along the output of the checks that failed")
    .option("--unsent", "first send the follow-ups that were held back")
    .option("--steer", "add it to the turn in progress")
    .option(...ATTACH)
    .option(...NEW_SESSION)
    .option(...DETACH);
  command("retry <task>", "send again what did not complete", launch, "retry")
    .option(...NEW_SESSION)
    .option(...DETACH);
  withModel(
    command("fork <task> [prompt]", "make a task from this one's files and conversation", launch, "fork").option(
      "--runtime <id>",
      "hand the files and a summary to this agent",
    ),
  )
    .option(...NEW_SESSION)
    .option(...DETACH);
  command("set <task>", "change a task", tasks, "set").option(
    "--drop-unsent",
    "remove the follow-ups that were held back",
  );
  command(
    "rewind <task> <run>",
    "restore the files and commits that a run left; `undo` takes that back",
    tasks,
    "rewind",
  );
  command(
    "update <task>",
    "move a task onto its branch's newest commit; the agent gets any conflicts",
    launch,
    "update",
  )
    .option("--onto <ref>", "another commit to move it onto")
    .option(...DETACH);

  program.commandsGroup("Follow it:");
  withBoardOptions(command("board", "open the board in a browser", () => import("./commands/board.ts"), "board"));
  command("list", "list tasks, newest first", tasks, "list").option(
    "--limit <count>",
    "how many to list",
    positiveInteger,
  );
  command("show <task>", "show a task", tasks, "show");
  command("wait <task>", "watch a task until it is idle", launch, "wait");
  command("logs <task>", "print a task's journal", tasks, "logs").option(
    "-f, --follow",
    "go on until the task is idle",
  );
  command("diff <task>", "print a task's changes", tasks, "diff");
  command(
    "controls <task> [control] [value]",
    "show the session's model, effort and other controls, or change one",
    () => import("./commands/controls.ts"),
    "controls",
  )
    .option("--reset", "withdraw the choice for the control")
    .option("--revision <number>", "refuse if the controls have changed since", Number);
  command("stop <task>", "stop a task's run", tasks, "stop");
  command("rm <task>", "save a task's files under a ref, then remove the task", tasks, "rm");
  command("gc", "reclaim the disk of merged tasks and unused dependencies", tasks, "gc").option(
    "--dry-run",
    "only say what would go",
  );

  program.commandsGroup("Gather evidence:");
  command("check <task>", "run the checks again", launch, "check")
    .option("--prove", "also run the change's tests on the base, where they should fail")
    .option("--update-settings", "first take the checkout's setup and checks as they are, also if that drops a check")
    .option(...DETACH);
  withModel(
    command("review <task>", "have an agent review the changes, read-only", launch, "review").option(
      "--runtime <id>",
      "the reviewer (default: the task's agent, in a new session)",
    ),
  ).option(...DETACH);
  command("conflicts", "find tasks that conflict with their branch or with each other", evidence, "conflicts");
  command("rank <task>", "rank the tasks of this one's race again", race, "rank");
  command("receipt <task>", "export a task's evidence as one file", evidence, "receipt").option(
    "--out <file>",
    "where to write it (default: standard output)",
  );
  command("verify <file>", "check that a receipt is unaltered", evidence, "verify");

  program.commandsGroup("Deliver:");
  command("accept <task>", "accept the task's files as they are", deliver, "accept").option(...FORCE);
  withDeliveryOptions(command("merge <task>", "commit the task onto its branch", deliver, "merge"));
  withDeliveryOptions(
    command("pr <task>", "push the task and open a draft pull request, or look at it again", deliver, "pr"),
  ).option("--watch", "follow it until it is merged or needs you");

  program.commandsGroup("Discuss, preview and design:");
  withModel(command("discuss <prompt>", "ask agents about the repository or a task, read-only", discuss, "discuss"))
    .addOption(
      new Option("--mode <mode>", "one agent, several side by side, or a lead with two critics").choices(
        DISCUSSION_MODES,
      ),
    )
    .option("--runtime <id[:model]>", "an agent to ask (repeats); a team takes lead, skeptic, verifier", repeated)
    .option("--task <task>", "talk about this task's files")
    .option("--continue <id>", "go on with a discussion")
    .addOption(sandboxOption())
    .option(...ATTACH)
    .option(...DETACH);
  command("discussions [id]", "list discussions, or show one", discuss, "discussions")
    .option("--stop", "stop its agents")
    .option("--rm", "remove it");
  withModel(
    command(
      "preview <task>",
      "run the task's application at its own address",
      () => import("./commands/preview.ts"),
      "preview",
    )
      .option("--approve <digest>", "approve the recipe that has this digest")
      .addOption(new Option("--logs", "only show its state and output").conflicts(["stop", "draft"]))
      .addOption(new Option("--stop", "stop it").conflicts("draft"))
      .option("--draft", "have an agent draft .belay/preview.yaml")
      .option("--runtime <id>", "the agent that drafts (default: the task's)"),
  ).option("--detach", "return before it is ready");
  withModel(
    command("design <prompt>", "have an agent make a web page, and check it in a browser", design, "design")
      .option("--continue <id>", "change an earlier design")
      .option("--runtime <id>", "the agent to use"),
  )
    .addOption(approvalsOption())
    .addOption(sandboxOption())
    .option(...ATTACH)
    .option(...DETACH);
  command("designs [id]", "list designs, or show one and serve its canvas", design, "designs")
    .option("--restore <revision>", "make an earlier revision the newest", positiveInteger)
    .option("--export <folder>", "write its files into a new or empty folder")
    .option("--revision <number>", "the revision to export (default: the newest)", positiveInteger);

  program.commandsGroup("Decide:");
  command("inbox [id]", "list pending approvals and questions, or show one in full", requests, "inbox");
  command("approve <id>", "allow a request, once", requests, "approve")
    .option("--option <id>", "choose another of the agent's options, such as a remembered one")
    .option("--always", "for a host: also allow it for this repository from now on");
  command("reject <id>", "reject a request", requests, "reject")
    .option("--option <id>", "choose another of the agent's options")
    .option("--reason <text>", "tell the agent why");
  command("answer <id> [values...]", "answer a question or form, in order or as name=value", requests, "answer");

  program.commandsGroup("Run on other machines:");
  command(
    "worker [token|revoke] [id]",
    "take remote runs; or, beside the board, issue or revoke a worker's token",
    worker,
    "worker",
  )
    .option("--board <url>", "the board to work for, with the token in BELAY_WORKER_TOKEN")
    .option("--temporal <address>", "Temporal's host:port (default: `cluster.temporal`)")
    .option("--concurrency <count>", "how many runs at once (default: `maxConcurrentRuns`)", positiveInteger)
    .option("--name <name>", "what evidence calls it (default: the machine's name)")
    .option("--insecure", "allow http:// to a board on another machine");
  command("workers", "show the workers and the queue", worker, "workers");

  program.commandsGroup("Set up:");
  withBoardOptions(
    command("demo", "try Belay with a scripted agent", () => import("./commands/demo.ts"), "demo")
      .addOption(approvalsOption().default("edits"))
      .option("--board", "run several tasks, and show them on the board"),
  );
  command("init", "propose setup and checks for this repository", () => import("./commands/init.ts"), "init").option(
    "--no-try",
    "do not run the proposal in the sandbox first",
  );
  command("runtimes [id]", "show which agents are ready", () => import("./commands/runtimes.ts"), "runtimes");
  command("doctor", "find what needs fixing", () => import("./commands/doctor.ts"), "doctor");
  return program.helpCommand(false);
}
