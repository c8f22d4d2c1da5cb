import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import type { Step } from "../../src/model/step.ts";
import { call } from "../api/client.ts";
import { Button } from "./controls.tsx";

/** A step is done at once, or leads to the page where the person can take it. */
type Offer = { label: string } & ({ take(): Promise<unknown> } | { href: string });

/** A problem's next step, as a button. */
export function NextStep({ step }: { step: Step }): ReactNode {
  const [path] = useLocation();
  const offer = offerOf(step);
  const needs = step.input.updateSettings ? "widen" : "work";
  const { mutate, isPending, isSuccess, error } = useMutation({ mutationFn: (take: () => Promise<unknown>) => take() });
  if (isSuccess || ("href" in offer && offer.href === path)) return null;
  return (
    <p className="next-step">
      {"href" in offer ? (
        <Link className="button" href={offer.href}>
          {offer.label}
        </Link>
      ) : (
        <Button needs={needs} pending={isPending} onClick={() => isPending || mutate(offer.take)}>
          {offer.label}
        </Button>
      )}
      {error && <span role="alert">{error.message}</span>}
    </p>
  );
}

function offerOf({
  operation,
  input: { task = "", request = "", failedChecks, findings, unsent, updateSettings, pull, follow },
}: Step): Offer {
  const onPage = (label: string, tab = ""): Offer => ({ label, href: `/tasks/${task}${tab}` });
  switch (operation) {
    case "start":
      return { label: "Start", take: () => call("POST /tasks/{task}/start", { task }) };
    case "stop":
      return { label: "Stop", take: () => call("POST /tasks/{task}/stop", { task }) };
    case "retry":
      return { label: "Retry", take: () => call("POST /tasks/{task}/retry", { task }) };
    case "check":
      return {
        label: updateSettings ? "Take the new settings" : "Run the checks",
        take: () => call("POST /tasks/{task}/check", { task, updateSettings }),
      };
    case "update":
      return {
        label: pull ? "Take in their commits" : "Update the task",
        take: () => call("POST /tasks/{task}/update", { task, pull }),
      };
    case "pr":
      if (!follow) return onPage("Open the task");
      return { label: "Allow more rounds", take: () => call("POST /tasks/{task}/pr", { task, follow }) };
    case "rewind":
      // This button may stand for long, and only the list of runs knows what a rewind would replace by then.
      return onPage("See the runs", "/evidence");
    case "send": {
      const what = failedChecks ? "failures" : findings ? "findings" : unsent && "follow-ups";
      if (!what) return onPage("Write a follow-up");
      return {
        label: `Send the ${what}`,
        take: () => call("POST /tasks/{task}/send", { task, failedChecks, findings, unsent }),
      };
    }
    case "diff":
      return onPage("See the changes", "/changes");
    case "preview":
      return onPage("Open the preview", "/preview");
    case "answer":
    case "inbox":
      return { label: "Open the inbox", href: request ? `/inbox/${request}` : "/inbox" };
    case "gc":
    case "list":
      return { label: "See all tasks", href: "/" };
    case "batches":
    case "discussions":
    case "runtimes":
    case "workers":
      return { label: `See the ${operation}`, href: `/${operation}` };
    case "accept":
    case "controls":
    case "fork":
    case "logs":
    case "merge":
    case "receipt":
    case "review":
    case "rm":
    case "show":
    case "wait":
      return onPage("Open the task");
  }
}
