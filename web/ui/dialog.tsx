import { Dialog } from "@base-ui/react/dialog";
import { X } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import type { Action } from "../api/action.ts";
import { submitOnModEnter } from "./commands.ts";
import { Button, IconButton } from "./controls.tsx";
import { Refusal } from "./status.tsx";

interface ModalProps {
  title: string;
  /** `bare` has no visible title. */
  look?: "wide" | "bare";
  onClose(): void;
  children: ReactNode;
}

/** Open for as long as it is rendered. Focus goes to the first field, or to what has `data-first`. */
export function Modal({ title, look, onClose, children }: ModalProps): ReactNode {
  const first = (): HTMLElement | null =>
    document.querySelector("[data-modal] [data-first]") ??
    document.querySelector("[data-modal] :is(input, textarea, select, button)");
  // What was written is dropped only by the close button, or by an Escape outside its field.
  const dismiss: Dialog.Root.Props["onOpenChange"] = (_, { reason }) => {
    const written = [...document.querySelectorAll<HTMLTextAreaElement>("[data-modal] textarea")].filter(
      ({ value, dataset }) => value && dataset.written,
    );
    if (written.some((field) => field === document.activeElement))
      document.querySelector<HTMLElement>("[data-modal]")?.focus();
    else if (written.length === 0 || reason === "escape-key") onClose();
  };
  return (
    <Dialog.Root open onOpenChange={dismiss}>
      <Dialog.Portal>
        <Dialog.Backdrop className="backdrop" />
        <Dialog.Popup className="modal" data-modal data-look={look} initialFocus={first}>
          <header className={look === "bare" ? "unseen" : undefined}>
            <Dialog.Title>{title}</Dialog.Title>
            {look !== "bare" && <IconButton label="Close" icon={X} onClick={onClose} />}
          </header>
          {children}
        </Dialog.Popup>
      </Dialog.Portal>
    </Dialog.Root>
  );
}

interface FormProps extends Omit<ComponentProps<"form">, "onSubmit"> {
  onSubmit(): void;
  /** Enter in a one-line field sends it. Otherwise that would start or deliver work that is only half set up. */
  sendsOnEnter?: boolean;
}

export function Form({ onSubmit, sendsOnEnter, ...rest }: FormProps): ReactNode {
  return (
    <form
      onKeyDown={(event) => {
        if (event.key === "Enter" && !sendsOnEnter && (event.target as Element).matches("input, select"))
          event.preventDefault();
        submitOnModEnter(event);
      }}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
      {...rest}
    />
  );
}

interface ActionModalProps extends ModalProps {
  action: Action<[]>;
  verb: string;
  danger?: boolean;
  /** More buttons. */
  besides?: ReactNode;
}

/** A form that asks for one thing, and stays open with the reason if that is refused. */
export function ActionModal({ action, verb, danger, besides, children, ...modal }: ActionModalProps): ReactNode {
  return (
    <Modal {...modal}>
      <Form className="stack" onSubmit={action.run}>
        {children}
        <Refusal error={action.error} />
        <footer>
          {besides}
          <Button type="submit" data-first look={danger ? "danger" : "primary"} pending={action.pending}>
            {verb}
          </Button>
        </footer>
      </Form>
    </Modal>
  );
}
