import * as z from "zod";

const ref = z.string().regex(/^(f\d+)?e\d+$/, "must be a ref from the newest snapshot, such as e4");

/** One flat object, which more models fill in correctly than a union. It has no field for an address or a path. */
export const inspection = z.strictObject({
  operation: z
    .enum(["open_candidate", "observe", "act", "screenshot", "set_viewport", "set_media", "accessibility"])
    .describe("Begin with open_candidate, and call it again after every edit."),
  action: z
    .enum([
      "click",
      "double_click",
      "hover",
      "focus",
      "fill",
      "type",
      "key",
      "select",
      "check",
      "uncheck",
      "scroll",
      "scroll_into_view",
      "drag",
      "wait",
    ])
    .describe("For act.")
    .optional(),
  ref: ref.describe("The element to act on, such as e4.").optional(),
  targetRef: ref.describe("Where to drag to.").optional(),
  value: z
    .string()
    .max(4096)
    .describe("The text to fill or type, the option to select, or a key such as Enter or Shift+Tab.")
    .optional(),
  amount: z.int().min(-2000).max(2000).describe("Pixels to scroll down. A negative amount scrolls up.").optional(),
  milliseconds: z.int().min(0).max(2000).describe("For wait.").optional(),
  fullPage: z.boolean().describe("For screenshot.").optional(),
  width: z.int().min(320).max(2560).describe("For set_viewport.").optional(),
  height: z.int().min(320).max(2000).describe("For set_viewport.").optional(),
  colorScheme: z.enum(["light", "dark"]).describe("For set_media.").optional(),
  reducedMotion: z.boolean().describe("For set_media.").optional(),
});

export type Inspection = z.infer<typeof inspection>;

export const TOOL = {
  name: "inspect_design",
  description:
    "Your only view of the design in a real browser. open_candidate freezes the files as they are now and opens index.html. " +
    "It, observe and act return the page's elements with refs, and what the console has said since the last call. " +
    "screenshot returns a picture, and accessibility an audit.",
  inputSchema: { ...z.toJSONSchema(inspection), $schema: undefined },
};
