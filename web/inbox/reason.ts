import type { Decision, Request } from "../../src/model/request.ts";
import { BLANK, draftAbout } from "../compose/draft.ts";
import { useCell } from "../ui/cell.ts";

interface Reason {
  text: string;
  set(text: string): void;
  /** The decision that carries it. */
  rejection(): Decision;
}

/** Why a request is rejected. It stays while the person looks elsewhere. */
export function useReason({ id, taskId }: Request): Reason {
  const draft = draftAbout(taskId, id);
  const { text } = useCell(draft);
  return {
    text,
    set: (next) => draft.set({ ...BLANK, text: next }),
    rejection: () => ({ type: "reject", reason: text.trim() || undefined }),
  };
}
