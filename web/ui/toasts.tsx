import { Toast } from "@base-ui/react/toast";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { toProblem } from "../../src/model/error.ts";
import { Notice, Sentence } from "./status.tsx";

/** A toast has either a `title`, or an error as its `data`. */
export const toasts = Toast.createToastManager();

export function Toasts(): ReactNode {
  return (
    <Toast.Provider toastManager={toasts}>
      <Toast.Viewport className="toasts">
        <ToastList />
      </Toast.Viewport>
    </Toast.Provider>
  );
}

function ToastList(): ReactNode {
  return Toast.useToastManager().toasts.map((toast) => (
    <Toast.Root key={toast.id} toast={toast} className="toast">
      <Toast.Title render={<div />}>
        {toast.data ? <Notice tone="bad" {...toProblem(toast.data)} /> : <Sentence text={String(toast.title)} />}
      </Toast.Title>
      <Toast.Action className="button" />
      <Toast.Close className="button" data-look="quiet" data-square aria-label="Close">
        <X />
      </Toast.Close>
    </Toast.Root>
  ));
}
