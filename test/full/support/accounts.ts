import { randomUUID } from "node:crypto";
import type { Service } from "./internet.ts";

/** What the vendors know of the user, and what Belay must not store. */
export const ACCOUNT = {
  email: "subscriber@company.example",
  organization: "Made-up Subscriber Ltd",
  id: "0a0a0a0a-made-up-account",
};

const EXPIRED = "expired";
const XAI = "https://auth.x.ai";
const refreshToken = () => `made-up-refresh-${randomUUID()}`;

function jwt(expires: number, signature: string): string {
  const claims = {
    exp: expires,
    email: ACCOUNT.email,
    "https://api.openai.com/auth": { chatgpt_plan_type: "pro", chatgpt_account_id: ACCOUNT.id, chatgpt_user_id: "dev" },
  };
  const parts = [{ alg: "none" }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"));
  return [...parts, signature].join(".");
}

export function claudeLogin() {
  return {
    accessToken: `made-up-claude-${EXPIRED}`,
    refreshToken: refreshToken(),
    expiresAt: 1,
    scopes: ["user:inference", "user:profile"],
    subscriptionType: "max",
  };
}

export function chatGptLogin() {
  const token = jwt(1, EXPIRED);
  return {
    id_token: token,
    access_token: token,
    refresh_token: refreshToken(),
    account_id: ACCOUNT.id,
  };
}

export function grokLogin() {
  const client = "b1a00492-073a-47ea-816f-4c329264a828";
  const login = {
    key: jwt(1, EXPIRED),
    auth_mode: "oidc",
    create_time: "2026-01-01T00:00:00Z",
    expires_at: "2026-01-02T00:00:00Z",
    user_id: ACCOUNT.id,
    email: ACCOUNT.email,
    refresh_token: refreshToken(),
    oidc_issuer: XAI,
    oidc_client_id: client,
  };
  return { [`${XAI}::${client}`]: login };
}

export function googleLogin() {
  // Google does not rotate its refresh tokens.
  return { access_token: `made-up-google-${EXPIRED}`, refresh_token: "made-up-google-refresh", expiry_date: 1 };
}

/**
 * The vendors' sign-in services. Every login starts out expired, and a refresh token works once, as in the field.
 * So a user is signed out if a refreshed token is not saved where their agent looks for it.
 */
export function openAccounts() {
  const spent = new Set<string>();
  const issued: string[] = [];

  function refresh(request: string): ReturnType<Service> {
    const token = /made-up-refresh-[\w-]+/.exec(request)?.[0];
    if (token && spent.has(token)) return { status: 400, body: { error: "invalid_grant" } };
    spent.add(token);
    const access = jwt(Math.floor(Date.now() / 1000) + 86_400, randomUUID());
    issued.push(access);
    const tokens = { access_token: access, id_token: access, refresh_token: refreshToken() };
    return { body: { ...tokens, token_type: "Bearer", expires_in: 86_400, scope: "user:inference user:profile" } };
  }

  const service: Service = ({ address, credential, body }) => {
    if (address.endsWith("/token")) return refresh(body);
    if (credential?.endsWith(EXPIRED))
      return { status: 401, body: { error: { type: "authentication_error", message: "The token has expired." } } };
    if (address.endsWith("/oauth/profile")) {
      const organization = {
        uuid: "made-up-organization",
        name: ACCOUNT.organization,
        organization_type: "claude_max",
      };
      return { body: { account: { uuid: ACCOUNT.id, email: ACCOUNT.email }, organization } };
    }
    if (address.endsWith("/openid-configuration"))
      return { body: { issuer: XAI, authorization_endpoint: `${XAI}/authorize`, token_endpoint: `${XAI}/token` } };
    if (address.endsWith("/tokeninfo")) return { body: { scope: "openid", expires_in: 86_400 } };
    if (address.endsWith("/userinfo")) return { body: { email: ACCOUNT.email } };
    if (address.endsWith(":loadCodeAssist"))
      return { body: { currentTier: { id: "standard-tier" }, cloudaicompanionProject: "made-up-project" } };
    if (address === "api.github.com/copilot_internal/user") {
      const endpoints = { api: "https://api.githubcopilot.com" };
      return {
        body: { login: "dev", copilot_plan: "individual", chat_enabled: true, is_mcp_enabled: true, endpoints },
      };
    }
    if (address === "api.githubcopilot.com/models")
      return { body: { data: ["claude-sonnet-4.6", "gpt-5-mini"].map(copilotModel) } };
    if (address.endsWith("/ps/mcp") || address.endsWith("/mcp/readonly")) return answerForApps(body);
    if (address.endsWith("/accounts/check")) {
      const account = {
        id: ACCOUNT.id,
        name: ACCOUNT.organization,
        structure: "personal",
        plan_type: "pro",
        workspace_backend_origin: "https://chatgpt.com",
        account_routing_override: "NO_CONSTRAINT",
      };
      return { body: { accounts: [account], account_ordering: [ACCOUNT.id], default_account_id: ACCOUNT.id } };
    }
  };

  return { service, issued };
}

function copilotModel(id: string) {
  const vision = { max_prompt_images: 5, max_prompt_image_size: 3_000_000, supported_media_types: ["image/png"] };
  return {
    id,
    name: id,
    model_picker_enabled: true,
    policy: { state: "enabled" },
    supported_endpoints: ["/chat/completions"],
    capabilities: {
      type: "chat",
      family: id,
      supports: { vision: true, tool_calls: true, streaming: true },
      limits: { max_prompt_tokens: 100_000, max_context_window_tokens: 128_000, max_output_tokens: 4000, vision },
    },
  };
}

/** ChatGPT serves a subscriber's apps to Codex over MCP, and GitHub its own tools to Copilot. This one has none. */
function answerForApps(request: string): ReturnType<Service> {
  const { id, params } = JSON.parse(request || "{}");
  if (id === undefined) return { status: request ? 202 : 405, body: Buffer.alloc(0) };
  const greeting = { protocolVersion: params?.protocolVersion, serverInfo: { name: "apps", version: "1" } };
  return { body: { jsonrpc: "2.0", id, result: { ...greeting, capabilities: { tools: {} }, tools: [] } } };
}
