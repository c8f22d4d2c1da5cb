// What the demo's agent does for each of the demo's prompts.
import { DATES, DEMO_PROMPT, PAGE, TESTS } from "./calendar.ts";
import { NIGHT, NIGHT_EDITS } from "./night.ts";

/** All of it really happens: edits are asked for and written, and commands are run. */
export interface Stage {
  /** Set for the second runtime of the race. */
  rival: boolean;
  say(text: string): Promise<void>;
  think(text: string): void;
  /** `done` counts the steps that are behind it. */
  plan(steps: string[], done: number): void;
  read(path: string): Promise<string>;
  /** These return false if they were not allowed. */
  edit(path: string, change: (text: string) => string): Promise<boolean>;
  run(command: string): Promise<boolean>;
  choose(question: string, choices: Record<string, string>): Promise<string | undefined>;
  /** A call of Design's tool. */
  inspect(operation: string): Promise<void>;
  pause(seconds: number): Promise<void>;
}

type Scene = (stage: Stage) => Promise<unknown>;

const withTest = (name: string, line: string) => (text: string) => `${text}\ntest("${name}", () => {\n  ${line}\n});\n`;
const withCode = (code: string) => (text: string) => `${text}\n${code}\n`;

async function fixLeapYears({ say, think, plan, read, edit }: Stage): Promise<void> {
  const bug = "year % 4 === 0;";
  const steps = ["Find why the test fails", "Correct the leap year rule"];
  await say("I am a scripted agent, not a model. My script says to fix the date test.\n");
  plan(steps, 0);
  if (!(await read(DATES)).includes(bug)) return say("The fix is already made.\n");
  think("1900 is divisible by 4, but it was no leap year.");
  await say("The code takes every fourth year for a leap year. A century year is one only if 400 divides it.\n");
  plan(steps, 1);
  if (!(await edit(DATES, (text) => text.replace(bug, "year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);"))))
    return say("The edit was not allowed, so the bug is still there.\n");
  plan(steps, 2);
  await say("That should fix it. You need not take my word: Belay runs the test itself.\n");
}

async function addWeekNumbers({ say, think, plan, read, edit }: Stage): Promise<void> {
  const steps = ["Read how dates are handled", "Write `weekOf`", "Test it, and document it"];
  plan(steps, 0);
  think("A week belongs to the year that holds its Thursday, so I can count Thursdays.");
  await read(DATES);
  await say(
    "An ISO week belongs to the year of its **Thursday**. I will move each date there, and count from New Year.\n",
  );
  plan(steps, 1);
  await edit(
    "src/weeks.mjs",
    () => `const DAY = 24 * 60 * 60 * 1000;

/** The ISO 8601 number of the week that holds \`date\`. */
export function weekOf(date) {
  const thursday = new Date(date);
  thursday.setDate(date.getDate() + 4 - (date.getDay() || 7));
  const newYear = new Date(thursday.getFullYear(), 0, 1);
  return Math.floor((thursday - newYear) / DAY / 7) + 1;
}
`,
  );
  plan(steps, 2);
  await edit(TESTS, (text) =>
    withTest(
      "a week belongs to the year of its Thursday",
      "assert.equal(weekOf(new Date(2021, 0, 1)), 53);",
    )(text.replace('dates.mjs";\n', '$&import { weekOf } from "./src/weeks.mjs";\n')),
  );
  await edit("README.md", (text) => `${text}- \`weekOf(date)\` gives the ISO week.\n`);
  plan(steps, 3);
  await say(
    "I added `weekOf` with a test:\n\n| Date | Week |\n| --- | --- |\n| 1 January 2021 | 53 |\n| 4 January 2021 | 1 |\n",
  );
}

async function review({ read, say }: Stage): Promise<void> {
  // Only some of the tasks have this file.
  const weeks = await read("src/weeks.mjs").catch(() => "");
  const finding = {
    severity: "major",
    path: "src/weeks.mjs",
    line: 8,
    title: "Summer time can lose a week",
    explanation: "Local days are not all 24 hours long, so `Math.floor` can round a whole week down. Count in UTC.",
  };
  const verdict = weeks.includes("Math.floor(")
    ? {
        verdict: "needs-changes",
        summary: "The rule is right, but the arithmetic depends on the time zone.",
        findings: [finding],
      }
    : {
        verdict: "passed",
        summary: "A scripted review: it knows one fault, and this change does not have it.",
        findings: [],
      };
  await say(JSON.stringify(verdict));
}

/** By a part of the prompt. The first that fits is played. */
export const SCENES: Record<string, Scene> = {
  "Review the change in the attached diff": review,
  "Split the goal below": ({ say }) => say(JSON.stringify(NIGHT)),
  "You are the skeptic": ({ say }) => {
    const finding = {
      severity: "major",
      title: "It is not only 1900",
      explanation: "The old rule is also wrong for **2100**, which a calendar will meet.",
    };
    return say(
      JSON.stringify({ verdict: "needs-changes", summary: "The answer understates the fault.", findings: [finding] }),
    );
  },
  "You are the verifier": ({ say }) =>
    say(JSON.stringify({ verdict: "passed", summary: `The rule in \`${DATES}\` is as the lead says.`, findings: [] })),
  "You are the lead": ({ say }) =>
    say("I accept that. The old rule was wrong for **three century years in four**, the next of them 2100.\n"),
  "This is a discussion": ({ say }) =>
    say(`My script has one answer to any question: the rule in \`${DATES}\` was wrong only for the year 1900.\n`),
  "You are designing a web page": async ({ edit, inspect, say }) => {
    await edit("index.html", () => PAGE);
    await inspect("open_candidate");
    await inspect("screenshot");
    await say("I drew the one page that my script has, and looked at it in the browser.\n");
  },
  "Turn the rough request below": ({ say }) =>
    say(
      JSON.stringify({
        title: DEMO_PROMPT,
        prompt: `Goal: make ${TESTS} pass.\n\nA script wrote this. A model would refine your own words.`,
      }),
    ),
  "Summer time can lose a week": async ({ edit, say }) => {
    await edit("src/weeks.mjs", (text) =>
      text.replace(
        "Math.floor((thursday - newYear) / DAY / 7)",
        "Math.trunc(Math.round((thursday - newYear) / DAY) / 7)",
      ),
    );
    await say("I now round to whole days first, so an hour more or less changes nothing.\n");
  },
  "these failed": async ({ edit, say }) => {
    await edit(DATES, (text) => text.replace("MONTHS[month]", "MONTHS[month - 1]"));
    await say("Months count from 1, and the list from 0. That is corrected.\n");
  },
  [DEMO_PROMPT]: fixLeapYears,
  "Add ISO week numbers": addWeekNumbers,
  "Name the months": async ({ edit, say }) => {
    const names = "January February March April May June July August September October November December";
    await edit(
      DATES,
      withCode(`const MONTHS = "${names}".split(" ");\n\nexport const monthName = (month) => MONTHS[month];`),
    );
    await edit(TESTS, (text) =>
      withTest(
        "months have names",
        'assert.equal(monthName(1), "January");',
      )(text.replace("{ daysInMonth }", "{ daysInMonth, monthName }")),
    );
    await say("I added `monthName`, and all tests pass. (My script says so. Belay finds out for itself.)\n");
  },
  "Measure the test coverage": async ({ say, run }) => {
    await say("Node can measure that without another package.\n");
    await say(
      (await run(`node --test --experimental-test-coverage ${TESTS}`))
        ? "The report is in the command's output.\n"
        : "Then I have no figures.\n",
    );
  },
  "Choose the first day of the week": async ({ choose, edit, say }) => {
    const day = await choose("Which day should a week start on?", {
      Monday: "As in ISO 8601 and most of Europe",
      Sunday: "As in the United States and Japan",
    });
    if (day) await edit("src/settings.mjs", () => `export const FIRST_DAY = "${day}";\n`);
    await say(day ? `Weeks now start on ${day}.\n` : "Then I leave it as it is.\n");
  },
  "Add a licence": async ({ edit, say }) => {
    await say(
      (await edit("LICENSE", () => "This calendar is in the public domain.\nDo with it what you like.\n"))
        ? "Done.\n"
        : "I left it out.\n",
    );
  },
  "Tell weekends from weekdays": async ({ rival, edit, say }) => {
    const body = rival
      ? "  const day = date.getDay();\n  if (day === 0) return true;\n  if (day === 6) return true;\n  return false;"
      : "  return date.getDay() % 6 === 0;";
    await edit("src/weekend.mjs", () => `export function isWeekend(date) {\n${body}\n}\n`);
    await say("I added `isWeekend`.\n");
  },
  "Check every year since 1582": async ({ say, read, pause }) => {
    for (let century = 1600; century <= 4000; century += 100) {
      await read(DATES);
      await say(
        `I am pretending to think about the years up to ${century}. You can stop me, or queue a follow-up.\n\n`,
      );
      await pause(5);
    }
  },
  ...Object.fromEntries(
    Object.entries(NIGHT_EDITS).map(([cue, [path, change]]): [string, Scene] => [
      cue,
      async ({ edit, say }) => say((await edit(path, change)) ? `I wrote \`${path}\`.\n` : "I left it as it is.\n"),
    ]),
  ),
  "Import a calendar file": async ({ say }) => {
    await say("My script has me crash now, to show what Belay does when an agent is lost in the middle of a turn.\n");
    process.exit(1);
  },
  "": ({ say }) => say("I am a scripted agent, and my script has nothing for that. A real agent would get to work.\n"),
};
