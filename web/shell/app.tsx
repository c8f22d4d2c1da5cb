import { Designs } from "../design/designs.tsx";
import { DesignPage } from "../design/page.tsx";
import { Discussions } from "../discuss/discussions.tsx";
import { DiscussionPage } from "../discuss/page.tsx";
import { TaskPage } from "../task/page.tsx";
import "./shell.css";
import { Compass } from "lucide-react";
import { Component, type ReactNode, useEffect } from "react";
import { Link, Route, Switch, useLocation } from "wouter";
import { AboutTask } from "../api/access.tsx";
import { cards, connection } from "../api/live.ts";
import { Batches } from "../batch/batches.tsx";
import { NewBatch } from "../batch/new-batch.tsx";
import { BatchPage } from "../batch/page.tsx";
import { Board } from "../board/board.tsx";
import { NewTask } from "../compose/new-task.tsx";
import { Devices } from "../devices/devices.tsx";
import { Inbox } from "../inbox/inbox.tsx";
import { Runtimes } from "../runtimes/runtimes.tsx";
import { useCell } from "../ui/cell.ts";
import { Empty, PageHeader } from "../ui/controls.tsx";
import { Notice, Status } from "../ui/status.tsx";
import { Toasts } from "../ui/toasts.tsx";
import { Workers } from "../workers/workers.tsx";
import { LockedOut } from "./locked-out.tsx";
import { Sidebar } from "./sidebar.tsx";
import { watchBoard } from "./watch.ts";

export function App(): ReactNode {
  const state = useCell(connection);
  const loaded = useCell(cards);
  const [path] = useLocation();
  useEffect(watchBoard, []);
  if (state === "unauthorized") return <LockedOut />;
  return (
    <div className="shell">
      <Sidebar />
      <main>
        <div role="status">
          {state === "lost" && (
            <p className="offline">
              <Status tone="warn">
                Reconnecting. What you see may be out of date, and runs go on without the board.
              </Status>
            </p>
          )}
        </div>
        <Contained key={path.split("/", path.startsWith("/inbox") ? 2 : 3).join()}>{loaded && <Views />}</Contained>
      </main>
      <Toasts />
    </div>
  );
}

function Views(): ReactNode {
  return (
    <Switch>
      <Route path="/" component={Board} />
      <Route path="/new" component={NewTask} />
      <Route path="/inbox/:item?">{({ item }) => <Inbox chosen={item} />}</Route>
      <Route path="/batches" component={Batches} />
      <Route path="/batches/new">{() => <NewBatch />}</Route>
      <Route path="/batches/:id/add">{({ id }) => <NewBatch add={id} />}</Route>
      <Route path="/batches/:id">{({ id }) => <BatchPage id={id} />}</Route>
      <Route path="/discussions" component={Discussions} />
      <Route path="/discussions/:id">{({ id }) => <DiscussionPage id={id} />}</Route>
      <Route path="/designs" component={Designs} />
      <Route path="/designs/:id">
        {({ id }) => (
          <AboutTask id={id}>
            <DesignPage id={id} />
          </AboutTask>
        )}
      </Route>
      <Route path="/runtimes" component={Runtimes} />
      <Route path="/devices" component={Devices} />
      <Route path="/workers" component={Workers} />
      <Route path="/tasks/:id/:tab?">
        {({ id, tab }) => (
          <AboutTask id={id}>
            <TaskPage id={id} tab={tab} />
          </AboutTask>
        )}
      </Route>
      <Route>
        <PageHeader title="Not found" />
        <Empty icon={Compass} title="There is no such page">
          <Link href="/" className="button">
            Go to the board
          </Link>
        </Empty>
      </Route>
    </Switch>
  );
}

/** A view that fails leaves the way to the others. */
class Contained extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? (
      <Notice tone="bad" message={`This view failed: ${error.message}`} hint="reload the page." />
    ) : (
      this.props.children
    );
  }
}
