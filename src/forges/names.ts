// What the settings and the sandbox must know of the forges. It imports nothing, so any layer may read it.

export const FORGE_KINDS = ["github", "gitlab", "gitea"] as const;
export type ForgeKind = (typeof FORGE_KINDS)[number];

/** From which the forges' own tools take a token. */
export const TOKEN_VARIABLES = [
  ...["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"],
  ...["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN", "CI_JOB_TOKEN"],
];

/** These choose the account or the project that the tools and Git use. */
export const ACCOUNT_VARIABLES = [
  ...["GH_HOST", "GH_REPO", "GH_CONFIG_DIR", "GITLAB_HOST", "GITLAB_URI", "GL_HOST", "GLAB_CONFIG_DIR"],
  ...["XDG_CONFIG_HOME", "GIT_SSH_COMMAND", "GIT_CONFIG_GLOBAL"],
];
