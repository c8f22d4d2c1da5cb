import { useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import { toasts } from "../ui/toasts.tsx";

export interface Action<Args extends unknown[]> {
  /** Does nothing while an earlier call is pending. */
  run(...args: Args): void;
  pending: boolean;
  error: Error | null;
}

/** Something that the person asks for. A refusal becomes a toast, unless the caller shows `error` itself. */
export function useAction<Args extends unknown[]>(
  perform: (...args: Args) => Promise<unknown>,
  shown: "toast" | "inline" = "toast",
): Action<Args> {
  const busy = useRef(false);
  const { mutate, isPending, error } = useMutation({
    mutationFn: (args: Args) => perform(...args),
    onError: (error) => void (shown === "toast" && toasts.add({ data: error, timeout: 0 })),
    onSettled() {
      busy.current = false;
    },
  });
  const run = (...args: Args): void => {
    // A second click can come before React has drawn the first.
    if (!busy.current) mutate(args);
    busy.current = true;
  };
  return { run, pending: isPending, error };
}
