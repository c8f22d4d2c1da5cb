import type { Caller } from "../model/actor.ts";
import type { Control, ControlChange, ControlSet } from "../model/control.ts";
import { BelayError } from "../model/error.ts";
import type { TaskSettings } from "../model/manifest.ts";
import { step } from "../model/step.ts";
import { chosenValues, findControl, requireOffered } from "../runtimes/controls.ts";
import { profileOf } from "../runtimes/registry.ts";
import type { Store } from "../store/store.ts";
import { getTask, type TaskRecord, updateTask } from "../store/tasks.ts";
import { recordChange, requireIdle } from "./history.ts";

export function viewControls({ id, runtime, settings, controls, controlsRevision }: TaskRecord): ControlSet {
  const observed = controls?.controls ?? [];
  const chosen = chosenValues(settings, profileOf(runtime));
  const withChoice = (control: Control): Control => {
    const value = chosen.find(([key]) => findControl(observed, key) === control)?.[1];
    return value === undefined ? control : ({ ...control, value } as Control);
  };
  return {
    taskId: id,
    runtime,
    sessionId: controls?.sessionId ?? null,
    revision: controlsRevision,
    controls: observed.map(withChoice),
  };
}

/** Stores a choice for the next turn, which checks it again against the live session before it prompts. */
export function changeControl(
  store: Store,
  taskId: string,
  { id, value, revision, actor }: ControlChange & Caller,
): ControlSet {
  return store.commit(() => {
    requireIdle(store, taskId);
    const task = getTask(store, taskId);
    if (revision !== task.controlsRevision) {
      const message = `The controls have changed since revision ${revision}.`;
      throw new BelayError("stale-revision", message, "look again.", { next: step("controls", taskId) });
    }
    const observed = task.controls?.controls ?? [];
    // A choice can be withdrawn even when the session no longer has its control.
    const withdrawing =
      value === null && chosenValues(task.settings, profileOf(task.runtime)).some(([key]) => key === id);
    const control = withdrawing
      ? undefined
      : requireOffered(observed, id, value ?? findControl(observed, id)?.value ?? "", profileOf(task.runtime));
    const key = control ? (control.category ?? control.id) : id;
    updateTask(store, taskId, { settings: withValue(task.settings, key, value), controlsRevision: revision + 1 });
    recordChange(store, taskId, `the control ${key}`, actor);
    return viewControls(getTask(store, taskId));
  });
}

function withValue(settings: TaskSettings, key: string, value: ControlChange["value"]): TaskSettings {
  if (key === "model" || key === "effort") return { ...settings, [key]: value };
  const { [key]: _earlier, ...others } = settings.controls;
  return { ...settings, controls: value === null ? others : { ...others, [key]: value } };
}
