import * as z from "zod";
import type { Api } from "../api.ts";
import type { Comment, Reference, Reviews } from "../forge.ts";
import { requestPath } from "./paths.ts";
import * as schemas from "./schemas.ts";
import { unescapeQuickActions } from "./text.ts";

type Note = z.infer<typeof schemas.note>;

export async function readReviews(api: Api, reference: Reference): Promise<Reviews> {
  const path = requestPath(reference);
  const [request, discussions, approvals, reviewers] = await Promise.all([
    api.get(path, schemas.request),
    api.list(`${path}/discussions`, z.array(schemas.discussion)),
    api.get(`${path}/approvals`, schemas.approvals),
    api.list(`${path}/reviewers`, schemas.reviewers),
  ]);
  const verdicts = new Map<string, Reviews["reviews"][number]["verdict"]>();
  for (const { user } of approvals.approved_by) verdicts.set(user, "approved");
  for (const { user, state } of reviewers) if (state === "requested_changes") verdicts.set(user, "changes-requested");
  const reviews = [...verdicts].map(([author, verdict]) => ({ author, verdict }));
  const comments = commentsIn(discussions, request.web_url);
  const status = request.detailed_merge_status;
  if (status === "requested_changes" || reviews.some(({ verdict }) => verdict === "changes-requested"))
    return { review: "changes-requested", reviews, comments };
  if (status === "not_approved" || approvals.approvals_left) return { review: "required", reviews, comments };
  return { review: reviews.length > 0 ? "approved" : null, reviews, comments };
}

/** Oldest first. Internal notes are left out, since what an agent reads may end up in public. */
export function commentsIn(discussions: z.infer<typeof schemas.discussion>[], pageUrl: string): Comment[] {
  return discussions
    .filter(({ notes }) => !notes.some((note) => note.internal || note.confidential))
    .flatMap(({ id, individual_note, notes }) => notes.map((note) => ({ note, thread: individual_note ? null : id })))
    .filter(({ note }) => !note.system)
    .sort((a, b) => Date.parse(a.note.created_at) - Date.parse(b.note.created_at) || a.note.id - b.note.id)
    .map(({ note, thread }) => ({
      id: String(note.id),
      author: authorOf(note),
      text: unescapeQuickActions(note.body),
      url: `${pageUrl}#note_${note.id}`,
      thread,
      place: placeOf(note),
      settled: note.resolved ?? false,
    }));
}

/** An imported text must not get the trust of the account that the import gave it to. */
export function authorOf({ author, imported }: Pick<Note, "author" | "imported">): string {
  return imported ? `${author} (imported)` : author;
}

function placeOf({ position }: Note): Comment["place"] {
  const path = position?.new_path || position?.old_path;
  return path ? { path, line: position.new_line ?? null, excerpt: null } : null;
}
