// What this process is waiting for. Any layer can name a slow step, and a terminal shows it. Elsewhere nobody looks.

/** Most steps are over sooner, and showing them would only flicker. */
const PATIENCE_MS = 400;

interface Timing {
  /** When the work began, if that was earlier. */
  since?: number | undefined;
  /** Shows it without delay. For a step that is always long, or that keeps timers from firing. */
  atOnce?: boolean;
}

interface Step {
  describe(): string;
  since: number;
  shownFrom: number;
}

const steps: Step[] = [];
let onChange: (() => void) | undefined;

/** Names what `work` does, for as long as it lasts. A function is asked again and again. */
export async function during<T>(
  what: string | (() => string),
  work: () => Promise<T>,
  { since = Date.now(), atOnce = false }: Timing = {},
): Promise<T> {
  const describe = typeof what === "string" ? () => what : what;
  const step = { describe, since, shownFrom: atOnce ? 0 : Date.now() + PATIENCE_MS };
  steps.push(step);
  try {
    onChange?.();
    return await work();
  } finally {
    steps.splice(steps.indexOf(step), 1);
    onChange?.();
  }
}

export function isInStep(): boolean {
  return steps.length > 0;
}

/** The newest step that is worth showing, and when the oldest began. */
export function currentStep(): { text: string; since: number } | undefined {
  const step = steps.findLast(({ shownFrom }) => shownFrom <= Date.now());
  return step && { text: step.describe(), since: (steps[0] ?? step).since };
}

/** `listener` is called when a step begins or ends. */
export function watchSteps(listener: (() => void) | undefined): void {
  onChange = listener;
}
