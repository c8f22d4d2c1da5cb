import { pathOf } from "../../src/model/paths.ts";
import { decidedHere } from "./deciding.ts";
import "./inbox.css";
import { Bell, CircleOff, Inbox as InboxIcon } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Link, useLocation } from "wouter";
import type { Card } from "../../src/model/board.ts";
import type { Request } from "../../src/model/request.ts";
import { safeLine } from "../../src/model/wording.ts";
import { AboutTask, isDevice } from "../api/access.tsx";
import { cards } from "../api/live.ts";
import { useGet } from "../api/queries.ts";
import { folderName } from "../board/search.ts";
import { TROUBLES, useRuntimeName } from "../task/facts.tsx";
import { useCell } from "../ui/cell.ts";
import { useCommands } from "../ui/commands.ts";
import { Button, Empty, PageHeader } from "../ui/controls.tsx";
import { Refusal, Status } from "../ui/status.tsx";
import { RequestView } from "./request.tsx";
import { TroubleView } from "./trouble.tsx";

interface Item {
  id: string;
  /** Undefined if the request has arrived before its card. */
  card: Card | undefined;
  request?: Request;
}

const KINDS: Record<Request["kind"], string> = { approval: "Approval", question: "Question", form: "Form" };

export function Inbox({ chosen }: { chosen: string | undefined }): ReactNode {
  const [, navigate] = useLocation();
  const all = useCell(cards) ?? [];
  const { data: requests, error } = useGet("GET /inbox", {}, { gcTime: 0 });
  const nameOf = useRuntimeName();
  // An agent waits on a request, and on a failure nothing does.
  const items: Item[] = [
    ...(requests ?? []).map((request) => ({
      id: request.id,
      request,
      card: all.find(({ id }) => id === request.taskId),
    })),
    ...all.flatMap((card) => (card.trouble && requests ? { id: card.trouble.runId, card } : [])),
  ];
  const at = items.findIndex(({ id }) => id === chosen);
  const item = items[at];
  const go = (to: Item | undefined): void => to && navigate(`/inbox/${to.id}`, { replace: true });
  // Only the person moves on. Whatever else arrives or goes, no other item takes the place of the one being read.
  const movesOn = chosen === undefined || decidedHere.has(chosen);
  useEffect(() => {
    if (!item && movesOn) go(items[0]);
    if (requests && items.length === 0 && chosen) navigate("/inbox", { replace: true });
  });

  useCommands("Inbox", [
    { label: "Next", keys: "j", run: () => go(items[at + 1]) },
    { label: "Previous", keys: "k", run: () => go(items[at - 1]) },
    item?.card && { label: "Open the task", keys: "o", run: () => navigate(pathOf(item.card as Card)) },
  ]);
  return (
    <>
      <PageHeader title="Inbox">
        <NotificationSwitch />
      </PageHeader>
      <Refusal error={error} />
      {requests && items.length === 0 && (
        <Empty icon={InboxIcon} title="Nothing needs you">
          <p>Approvals, questions and failures of every task arrive here.</p>
        </Empty>
      )}
      {items.length > 0 && (
        <div className="inbox">
          <ul className="items">
            {items.map(({ id, card, request }) => (
              <li key={id}>
                <Link
                  href={`/inbox/${id}`}
                  replace
                  aria-current={id === chosen}
                  ref={(link) => void (id === chosen && link?.scrollIntoView({ block: "nearest" }))}
                >
                  <Status tone={request || card?.trouble?.kind === "halted" ? "asks" : "bad"}>
                    {request
                      ? request.kind === "approval" && request.plan
                        ? "Plan"
                        : KINDS[request.kind]
                      : card?.trouble && TROUBLES[card.trouble.kind]}
                  </Status>
                  <b className="clip">{safeLine(card?.title ?? "")}</b>
                  <span className="muted clip">{safeLine(request?.title ?? card?.trouble?.message ?? "")}</span>
                </Link>
              </li>
            ))}
          </ul>
          <div className="item" key={chosen}>
            {!item && !movesOn && (
              <Empty icon={CircleOff} title="That no longer waits for you">
                <Button keys="j" onClick={() => go(items[0])}>
                  Next
                </Button>
              </Empty>
            )}
            {item?.card && (
              <p className="muted">
                <Link href={pathOf(item.card)}>{safeLine(item.card.title)}</Link> · {nameOf(item.card.runtime)} ·{" "}
                {folderName(item.card.repository)}
              </p>
            )}
            <AboutTask id={item?.card?.id}>
              {item?.request ? <RequestView request={item.request} /> : item?.card && <TroubleView card={item.card} />}
            </AboutTask>
          </div>
        </div>
      )}
    </>
  );
}

function NotificationSwitch(): ReactNode {
  const [permission, setPermission] = useState(window.Notification?.permission);
  // A phone's browser stops a page that is not on screen, so there `notify` does this.
  if (isDevice() && matchMedia("(pointer: coarse)").matches) return null;
  if (permission === "denied") return <span className="muted">This browser blocks notifications</span>;
  if (permission !== "default") return null;
  return (
    <Button icon={Bell} onClick={() => Notification.requestPermission().then(setPermission)}>
      Notify me
    </Button>
  );
}
