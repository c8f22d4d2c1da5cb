import { type Connection, repoPath } from "./connection.ts";
import * as schemas from "./schemas.ts";

const WRITING = ["write", "admin", "owner"];
/** Gitea's status for the teams of a project that belongs to a person. */
const HAS_NO_TEAMS = 405;

/**
 * Only an administrator may ask for someone else's permission. Anyone may list who can be assigned: the writers, but also
 * the members of teams that cannot push. Where the project has such a team, a writer needs further proof.
 */
export async function canWrite(connection: Connection, project: string, login: string): Promise<boolean> {
  if (!connection.hasToken) return false;
  const { api } = connection;
  const repo = repoPath(project);
  const name = encodeURIComponent(login);
  const answer = await api.find(`${repo}/collaborators/${name}/permission`, schemas.permission);
  // A lesser answer is not final, because it leaves out what a team may do with the code alone.
  if (answer && WRITING.includes(answer.permission)) return true;

  const assignees = await api.find(`${repo}/assignees`, schemas.listOf(schemas.user));
  if (!assignees?.some((assignee) => assignee.login.toLowerCase() === login.toLowerCase())) return false;
  if ((await connection.send({ method: "GET", path: `${repo}/teams` })).status === HAS_NO_TEAMS) return true;
  const teams = await api.find(`${repo}/teams`, schemas.listOf(schemas.team));
  if (!teams) return false;
  const writing = teams.filter((team) => WRITING.includes(team.units_map?.["repo.code"] ?? ""));
  if (writing.length === teams.length) return true;

  const organization = encodeURIComponent(project.split("/", 1)[0] ?? "");
  const rights = await api.find(`/users/${name}/orgs/${organization}/permissions`, schemas.organizationRights);
  if (rights?.is_owner) return true;
  // Gitea shows a team's members only to each other and to the owners.
  for (const { id } of writing) {
    if (await api.find(`/teams/${id}/members/${name}`, schemas.user)) return true;
  }
  return false;
}
