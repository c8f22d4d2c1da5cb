import type { ToolAnnotations } from "@modelcontextprotocol/sdk/types.js";
import type * as z from "zod";
import type { Step } from "../model/step.ts";
import type { Client } from "../operations/client.ts";
import type { Reach } from "./reach.ts";

/** What a tool has for one call. */
export interface Call {
  client: Client;
  reach: Reach;
  /** The client has cancelled the call. */
  signal: AbortSignal;
  /** The client has left, or the server was told to end. */
  gone: AbortSignal;
  reportProgress(message: string): void;
  /** Words a step as the command that a person would type. */
  commandFor(step: Step): string;
}

export interface Tool<Shape extends z.ZodRawShape = z.ZodRawShape> {
  title: string;
  description: string;
  input: Shape;
  output: z.ZodObject;
  annotations: ToolAnnotations;
  run(input: z.output<z.ZodObject<Shape>>, call: Call): Promise<object>;
}

export function tool<Shape extends z.ZodRawShape>(definition: Tool<Shape>): Tool<Shape> {
  return definition;
}

export const READS: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };
/** It changes nothing but a task's own worktree. */
export const WORKS: ToolAnnotations = { readOnlyHint: false, destructiveHint: false, openWorldHint: false };
export const STOPS: ToolAnnotations = { ...WORKS, idempotentHint: true };
