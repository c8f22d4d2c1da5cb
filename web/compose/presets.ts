import type { ApprovalPreset } from "../../src/model/task.ts";
import { APPROVAL_PRESETS } from "../../src/model/task.ts";

const WORDS: Record<ApprovalPreset, string> = {
  auto: "Allow what the sandbox contains",
  ask: "Ask about everything",
  edits: "Allow edits, ask about the rest",
  all: "Allow everything",
  deny: "Reject everything",
};

export const PRESET_CHOICES = APPROVAL_PRESETS.map((value) => ({ value, label: WORDS[value] }));
