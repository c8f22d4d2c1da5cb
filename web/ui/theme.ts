import { preference } from "./cell.ts";

export const THEMES = ["system", "light", "dark"] as const;
export const theme = preference("theme", THEMES);

function apply(): void {
  document.documentElement.dataset.theme = theme.get();
}

apply();
theme.subscribe(apply);
