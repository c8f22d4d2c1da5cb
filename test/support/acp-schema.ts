import { createRequire } from "node:module";
import { Ajv2020 } from "ajv/dist/2020.js";

const schema = createRequire(import.meta.url)("@agentclientprotocol/sdk/schema/v1/schema.json");
const ajv = new Ajv2020({ strict: false, validateFormats: false, code: { optimize: false } });
// Without its root, so that only the definitions in use are compiled.
ajv.addSchema({ $defs: schema.$defs }, "acp");

function definitionOf(method: string, ending: RegExp) {
  return Object.keys(schema.$defs).find((name) => schema.$defs[name]["x-method"] === method && ending.test(name));
}

/**
 * What is wrong with the lines that an agent wrote, given those that it was sent. The schema's root takes any message
 * as an extension, so each is checked against its own method's definition.
 */
export function faultsIn(written: string, sent: string) {
  const methods = new Map(
    sent.split("\n").flatMap((line) => {
      try {
        const { id, method } = JSON.parse(line);
        return method ? [[id, method] as const] : [];
      } catch {
        return [];
      }
    }),
  );
  return written
    .split("\n")
    .slice(0, -1)
    .flatMap((line) => {
      const frame = JSON.parse(line);
      const [name, value] = frame.method
        ? [definitionOf(frame.method, "id" in frame ? /Request$/ : /Notification$/), frame.params]
        : frame.error
          ? ["Error", frame.error]
          : [definitionOf(methods.get(frame.id), /Response$/), frame.result];
      const isEnveloped = frame.jsonrpc === "2.0" && (frame.method || "id" in frame);
      if (name && isEnveloped && ajv.validate(`acp#/$defs/${name}`, value)) return [];
      return `${name}: ${ajv.errorsText()} in ${line.slice(0, 500)}`;
    });
}
