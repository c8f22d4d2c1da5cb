import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import type { Setup } from "../../src/model/board.ts";
import { count } from "../../src/model/wording.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { useGet } from "../api/queries.ts";
import { AgentPicker, useReport, usualAgent } from "../compose/agent-picker.tsx";
import { clearIfStill, draftOf, encodeFiles } from "../compose/draft.ts";
import { PromptBox } from "../compose/prompt-box.tsx";
import { Shelf } from "../shell/shelf.tsx";
import { useCell } from "../ui/cell.ts";
import { MOD } from "../ui/commands.ts";
import { Button, PageHeader } from "../ui/controls.tsx";
import { Form } from "../ui/dialog.tsx";
import { Notice, Refusal } from "../ui/status.tsx";
import { Outcome } from "./outcome.tsx";

const draft = draftOf("design");

export function Designs(): ReactNode {
  const { data: setup, error } = useGet("GET /setup", {});
  const { data: designs = [] } = useGet("GET /designs", {});
  return (
    <>
      <PageHeader title="Designs" />
      <div className="page">
        <Refusal error={error} />
        {setup && <Brief setup={setup} />}
        <Shelf
          title="Earlier designs"
          entries={designs.map((design) => ({
            href: `/designs/${design.id}`,
            title: design.title,
            facts: count(design.revisions.length, "revision"),
            status: <Outcome design={design} />,
          }))}
        />
      </div>
    </>
  );
}

function Brief({ setup }: { setup: Setup }): ReactNode {
  const [, navigate] = useLocation();
  const [agent, setAgent] = useState(usualAgent(setup));
  const written = useCell(draft);
  const { text, files } = written;
  const { design = [], controls = [] } = useReport(agent.runtime).data ?? {};
  const chosen = agent.model ?? controls.find(({ category }) => category === "model")?.value ?? null;
  const refusal = design.find(({ model }) => model === chosen)?.refusal;
  const start = useAction(async () => {
    const { id } = await call("POST /designs", { ...agent, prompt: text, attachments: await encodeFiles(files) });
    clearIfStill(draft, written);
    navigate(`/designs/${id}`);
  }, "inline");
  return (
    <Form className="stack new-task" onSubmit={start.run}>
      <PromptBox
        label="Brief"
        draft={draft}
        placeholder="Describe a page: who it is for, and what it should do. Drop in pictures to follow."
        autoFocus
      />
      <AgentPicker label="Runtime" agent={agent} onChange={setAgent} />
      {refusal && <Notice tone="warn" message={refusal} />}
      <Refusal error={start.error} />
      <footer>
        <span />
        <Button
          type="submit"
          look="primary"
          keys={`${MOD} ↵`}
          disabled={text.trim() === "" || Boolean(refusal)}
          pending={start.pending}
        >
          Design
        </Button>
      </footer>
    </Form>
  );
}
