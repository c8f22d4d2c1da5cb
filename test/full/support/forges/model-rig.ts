import type { Model } from "./model.ts";
import { PROJECT, type Rig } from "./rig.ts";

/** `model` is for a test of what only one forge does. */
export type ModelRig = Rig & { model: Model };

type Own = "name" | "host" | "setting" | "env" | "tokenVariable" | "calls" | "faults" | "down";

/** What a test does as the other people, for a stand-in. */
export function actionsOn(model: Model): Omit<ModelRig, Own> {
  const { repositories, dialect } = model;
  return {
    model,
    address: (project) => `${dialect.url}/${project}.git`,
    bare: (project) => repositories.bare(project),
    commit: async (branch, files, project = PROJECT) => repositories.commit(project, branch, files),
    requireBranchPrefix: async (prefix) => repositories.setRule(PROJECT, "prefix", prefix),
    async requireApproval() {
      model.needsApproval = true;
      repositories.setRule(PROJECT, "protected", true);
    },
    async promoteUser() {
      model.userRole = "admin";
      repositories.setRule(PROJECT, "read-only", false);
    },

    async openIssue(author, { title, text }) {
      const issue = model.openIssue(author, title, text);
      return { number: issue.number, url: dialect.issueUrl(issue) };
    },
    commentOnIssue: async (author, number, text) => void model.addNote(model.issue(number), { author, text }),
    async isIssueClosed(number) {
      // This notices a merge that was pushed.
      model.requestsOf(PROJECT);
      return model.issue(number).state === "closed";
    },

    requests: async (project = PROJECT) =>
      model.requestsOf(project).map((request) => ({
        number: request.number,
        url: dialect.requestUrl(request),
        title: request.title,
        body: request.body,
        state: request.state === "open" && request.draft ? "draft" : request.state,
        base: request.base,
        head: request.head,
      })),
    editRequest: async (number, edit) => void Object.assign(model.request(number), edit),
    comment: async (author, number, text, place) => void model.addNote(model.request(number), { author, text, place }),
    comments: async (number) =>
      model
        .request(number)
        .notes.filter(({ text }) => text)
        .map(({ author, text, replyTo }) => ({ author, text, isReply: replyTo !== undefined })),
    async review(number, verdict, text = "") {
      model.addNote(model.request(number), { author: "colleague", text, verdict });
    },
    async report(number, check) {
      model.results.push({ ...check, id: model.nextId(), sha: model.request(number).sha });
    },
    merge: async (number, method) => model.merge(model.request(number), method === "squash"),
    async close(number) {
      model.request(number).state = "closed";
    },
  };
}
