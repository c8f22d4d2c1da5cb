import "./ui/base.css";
import "./ui/controls.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { takeToken } from "./api/client.ts";
import { queries } from "./api/queries.ts";
import { App } from "./shell/app.tsx";

await takeToken();
createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
);
