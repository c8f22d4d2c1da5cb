import { Sparkles, Undo2 } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import type { Input } from "../../src/server/routes.ts";
import { type Action, useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import type { Cell } from "../ui/cell.ts";
import { Button } from "../ui/controls.tsx";
import type { Draft } from "./draft.ts";

interface Refinement {
  refine: Action<[]>;
  cancel(): void;
  /** Set once there is something to take back. */
  undo: (() => void) | undefined;
}

/** Has an agent rewrite a draft in place. */
export function useRefinement(draft: Cell<Draft>, request: () => Promise<Input<"POST /refinements">>): Refinement {
  const [rough, setRough] = useState<string>();
  const running = useRef<AbortController>(null);
  const replace = (text: string, before?: string): void => {
    draft.set({ ...draft.get(), text });
    setRough(before);
  };
  const refine = useAction(async () => {
    running.current = new AbortController();
    const { signal } = running.current;
    try {
      const { title, prompt } = await call("POST /refinements", await request(), signal);
      replace(`${title}\n\n${prompt}`, draft.get().text);
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }, "inline");
  return {
    refine,
    cancel: () => running.current?.abort(),
    undo: rough === undefined ? undefined : () => replace(rough),
  };
}

export function RefineButtons({ refine, cancel, undo, disabled }: Refinement & { disabled: boolean }): ReactNode {
  return (
    <>
      {undo && (
        <Button look="quiet" icon={Undo2} onClick={undo}>
          Undo
        </Button>
      )}
      {refine.pending && (
        <Button look="quiet" onClick={cancel}>
          Cancel
        </Button>
      )}
      <Button
        look="quiet"
        icon={Sparkles}
        title="The agent reads the repository, and rewrites this as a fuller prompt"
        disabled={disabled}
        pending={refine.pending}
        onClick={() => refine.run()}
      >
        Refine
      </Button>
    </>
  );
}
