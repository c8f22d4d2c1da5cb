import { words } from "../model/words.ts";

/** Where the common providers serve models and renew sign-ins, for an agent that may use any of them. */
export const MODEL_HOSTS = words(`
  api.anthropic.com platform.claude.com api.openai.com auth.openai.com chatgpt.com api.x.ai openrouter.ai
  generativelanguage.googleapis.com cloudcode-pa.googleapis.com oauth2.googleapis.com *.githubcopilot.com
`);
