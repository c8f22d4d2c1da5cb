import * as z from "zod";
import { readFault } from "../fault.ts";
import { text } from "../wire.ts";

/** Why a turn or one of its model calls failed. */
export const turnError = z
  .object({ message: z.string(), additionalDetails: text, codexErrorInfo: z.unknown().optional() })
  .transform(({ message, additionalDetails, codexErrorInfo }) =>
    readFault({
      message: additionalDetails ? `${message} (${additionalDetails})` : message,
      kind: codexErrorInfo === "other" ? undefined : codexErrorInfo,
    }),
  );
