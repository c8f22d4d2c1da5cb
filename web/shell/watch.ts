import { navigate } from "wouter/use-browser-location";
import { safeLine } from "../../src/model/wording.ts";
import type { Card } from "../../src/server/replies.ts";
import { followCards } from "../api/live.ts";
import { cell } from "../ui/cell.ts";

export const visible = cell(!document.hidden);
document.addEventListener("visibilitychange", () => visible.set(!document.hidden));

/**
 * A browser opens only six connections to a server, so a hidden tab follows the board only if it leads. The tab that
 * was looked at last leads, and it alone notifies.
 */
export function watchBoard(): void {
  let leads = false;
  let following: AbortController | undefined;
  const adjust = (): void => {
    if (leads || visible.get()) {
      if (following) return;
      following = new AbortController();
      void followCards(following.signal, (before, card) => leads && notify(before, card));
    } else {
      following?.abort();
      following = undefined;
    }
  };

  let queued = new AbortController();
  const lead = async (steal: boolean): Promise<void> => {
    const request = new AbortController();
    queued.abort();
    queued = request;
    await navigator.locks
      .request("lead", steal ? { steal } : { signal: request.signal }, () => {
        leads = true;
        adjust();
        return new Promise(() => {});
      })
      .catch(() => {});
    // A newer request of this tab has taken its place.
    if (request.signal.aborted) return;
    leads = false;
    adjust();
    await lead(false);
  };
  const onLook = (): void => {
    adjust();
    if (visible.get() && !leads) void lead(true);
  };
  visible.subscribe(onLook);
  addEventListener("focus", onLook);
  adjust();
  void lead(visible.get());
}

function notify(before: Card, card: Card): void {
  const news = newsOf(before, card);
  const onScreen = visible.get() && location.pathname.split("/")[2] === card.id;
  if (!news || onScreen || window.Notification?.permission !== "granted") return;
  new Notification(safeLine(card.title), { body: news.body, tag: card.id }).addEventListener("click", () => {
    focus();
    navigate(news.path);
  });
}

function newsOf(
  before: Card,
  { id, requests, trouble, busy, phase }: Card,
): { body: string; path: string } | undefined {
  const request = requests.find((each) => !before.requests.includes(each));
  const path = `/tasks/${id}`;
  if (request) return { body: "The agent needs your decision.", path: `/inbox/${request}` };
  if (trouble && trouble.runId !== before.trouble?.runId) return { body: trouble.message, path };
  const finished = !busy && phase === "review" && (before.busy === "edit" || before.busy === "review");
  return finished
    ? { body: before.busy === "edit" ? "Ready for you to review." : "The review is in.", path }
    : undefined;
}
