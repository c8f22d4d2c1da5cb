import type { Receipt } from "../model/receipt.ts";
import { writeReceipt } from "../workflows/receipt.ts";
import { id } from "./fields.ts";
import { lookUp } from "./lookup.ts";
import { operation } from "./operation.ts";

export const receipt = operation({
  summary: "Export a task's evidence as one document",
  input: { task: id },
  right: "read",
  route: "GET /tasks/{task}/receipt",
  run: async ({ task }, store): Promise<Receipt> => writeReceipt(store, await lookUp(store, task)),
});
