// An ACP agent that notes each prompt in the folder that its argument names, writes it to a file, and says 20 chunks.
import { appendFileSync, writeFileSync } from "node:fs";
import { serve } from "./acp.mjs";

serve(async (prompt, { say }) => {
  appendFileSync(`${process.argv[2]}/heard.log`, `${prompt}\n`);
  writeFileSync("answer.txt", prompt);
  for (let n = 0; n < 20; n++) await say(`chunk ${n}\n`);
});
