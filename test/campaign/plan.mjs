// Which faults a campaign deals: each durable step once, mixed with random ones for as long as they are asked for.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { inTurns } from "../../bench/rig.mjs";
import { SCENES } from "./scenes.mjs";

const NAMED_SHARE = 0.75;

/** The same numbers from 0 to 1 for the same seed. */
function randomFrom(seed) {
  let drawn = 0;
  return () => createHash("sha256").update(`${seed} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
}

/** Plays each scene without a fault, to learn how long it lasts and which steps each process takes. */
export async function rehearse(names, lanes, trial) {
  const plays = names.flatMap((scene) =>
    (SCENES[scene].remote ? ["cli"] : ["cli", "board"]).map((via) => ({ scene, via })),
  );
  return inTurns(plays.length, lanes, async (n) => {
    const { violation, steps, ms } = await trial({ ...plays[n], confined: true });
    if (violation) throw violation;
    assert(
      steps.some((line) => line.includes(" store:")),
      "the trap sees no write to the store",
    );
    const named = steps.map((line, index) => {
      const [role, step] = line.split(" ");
      return { role, step, nth: steps.slice(0, index + 1).filter((each) => each === line).length };
    });
    return { ...plays[n], steps: named, ms };
  });
}

export function* planFaults(seed, plays, { sweep, steps }) {
  const random = randomFrom(seed);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const staged = ({ scene, via }) => ({ scene, via, confined: random() < 0.5 });
  const rolesOf = ({ steps }) => [...new Set(steps.map(({ role }) => role))];
  const stepsOf = ({ steps }, role) =>
    steps
      .filter((step) => step.role === role)
      .flatMap((step) => ["before", "after"].map((side) => ({ ...step, side })));

  const everyStep = (sweep ? plays : []).flatMap((play) =>
    // A supervisor's steps are the same whoever started it.
    (play.via === "cli" ? rolesOf(play) : ["board"]).flatMap((role) => stepsOf(play, role).map((at) => ({ play, at }))),
  );
  const kills = everyStep.map(({ play, at }) => ({ play, kind: "kill", victim: at.role, at }));
  if (steps) {
    for (const { play, ...kill } of kills) if (steps.test(kill.at.step)) yield { ...staged(play), ...kill };
    return;
  }
  const named = [
    ...kills,
    // An agent takes no durable step of its own, so it is killed at those of its supervisor.
    ...kills
      .filter(({ play, at }) => at.role === "supervisor" && SCENES[play.scene].hasTurn)
      .map((kill) => ({ ...kill, victim: "agent" })),
    // The disk stays full for the steps that follow, so one side is enough.
    ...everyStep.filter(({ at }) => at.side === "after").map((step) => ({ ...step, kind: "fill" })),
  ];
  if (sweep) console.log(`${named.length} faults are at a named step`);
  for (;;) {
    // Drawn in any order, so that a campaign which ends early has still met every scene and kind.
    if (named.length > 0 && random() < NAMED_SHARE) {
      const [{ play, ...fault }] = named.splice(Math.floor(random() * named.length), 1);
      yield { ...staged(play), ...fault };
      continue;
    }
    const play = pick(plays);
    const { remote } = SCENES[play.scene];
    const kind = pick([
      "kill",
      "kill",
      "kill",
      "fill",
      "suspend",
      ...(remote ? ["outlast", "outlast", "outlast"] : []),
    ]);
    const victim = pick(["agent", "supervisor", play.via, ...(remote ? ["board", "worker"] : [])]);
    const at = pick(stepsOf(play, kind === "fill" ? pick(rolesOf(play)) : "supervisor"));
    if (kind !== "kill") yield { ...staged(play), kind, at };
    else if (victim === "agent" && random() < 0.7) yield { ...staged(play), kind, victim, at };
    else yield { ...staged(play), kind, victim, afterMs: Math.round(random() * play.ms) };
  }
}
