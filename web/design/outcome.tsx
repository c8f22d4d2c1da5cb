import type { ReactNode } from "react";
import type { Design, DesignOutcome } from "../../src/model/design.ts";
import { Status, type Tone } from "../ui/status.tsx";

const OUTCOMES: Record<DesignOutcome, [Tone, string]> = {
  ready: ["good", "Ready"],
  "no-change": ["plain", "No change"],
  "needs-attention": ["warn", "Needs attention"],
  failed: ["bad", "Failed"],
  cancelled: ["plain", "Stopped"],
};

export function Outcome({ design: { outcome } }: { design: Design }): ReactNode {
  const [tone, words] = outcome ? OUTCOMES[outcome] : (["busy", "In progress"] as const);
  return <Status tone={tone}>{words}</Status>;
}
