import type { Decision } from "../../src/model/request.ts";
import { BLANK, draftOf } from "../compose/draft.ts";
import { useCell } from "../ui/cell.ts";

interface Reason {
  text: string;
  set(text: string): void;
  /** The decision that carries it. */
  rejection(): Decision;
}

/** Why a request is rejected. It stays while the person looks elsewhere. */
export function useReason(request: string): Reason {
  const draft = draftOf(`request ${request}`);
  const { text } = useCell(draft);
  return {
    text,
    set: (next) => draft.set({ ...BLANK, text: next }),
    rejection: () => ({ type: "reject", reason: text.trim() || undefined }),
  };
}
