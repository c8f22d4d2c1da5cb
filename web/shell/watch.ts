import { navigate } from "wouter/use-browser-location";
import type { Card } from "../../src/model/board.ts";
import { pathOf } from "../../src/model/paths.ts";
import { safeLine } from "../../src/model/wording.ts";
import { leadTabs } from "../api/live.ts";
import { cell } from "../ui/cell.ts";

export const visible = cell(!document.hidden);
document.addEventListener("visibilitychange", () => visible.set(!document.hidden));

/** The tab that was looked at last leads the others, and it alone notifies. */
export function watchBoard(): void {
  let turn = new AbortController();
  let leads = false;
  const lead = async (steal: boolean): Promise<void> => {
    turn.abort();
    turn = new AbortController();
    const { signal } = turn;
    const hold = (): Promise<never> => {
      leads = true;
      void leadTabs(signal, notify);
      return new Promise(() => {});
    };
    // It rejects when another tab takes the lead.
    await navigator.locks.request("lead", steal ? { steal } : { signal }, hold).catch(() => {});
    // A newer request of this tab has taken its place.
    if (signal.aborted) return;
    leads = false;
    await lead(false);
  };
  // Also if it leads already: after a sleep or on another network, its connection may be dead without saying so.
  const onWake = (): void => void (visible.get() && lead(true));
  visible.subscribe(onWake);
  addEventListener("online", onWake);
  addEventListener("focus", () => leads || onWake());
  void lead(visible.get());
}

function notify(before: Card, card: Card): void {
  const news = newsOf(before, card);
  const onScreen = visible.get() && location.pathname.split("/")[2] === (card.owner ?? card.id);
  if (!news || onScreen || window.Notification?.permission !== "granted") return;
  new Notification(safeLine(card.title), { body: news.body, tag: card.id }).addEventListener("click", () => {
    focus();
    navigate(news.path);
  });
}

function newsOf(before: Card, card: Card): { body: string; path: string } | undefined {
  const { requests, trouble, busy, phase, unread } = card;
  const request = requests.find((each) => !before.requests.includes(each));
  const path = pathOf(card);
  if (request) return { body: "The agent needs your decision.", path: `/inbox/${request}` };
  if (trouble && trouble.runId !== before.trouble?.runId) return { body: trouble.message, path };
  if (busy || !unread) return undefined;
  if (before.busy === "review") return { body: "The review is in.", path };
  return before.busy === "edit"
    ? { body: phase === "review" ? "Ready for you to review." : "The agent has answered.", path }
    : undefined;
}
