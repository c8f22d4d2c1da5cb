import {
  Bot,
  Inbox,
  Keyboard,
  type LucideIcon,
  MessagesSquare,
  Monitor,
  Moon,
  PenTool,
  Search,
  Server,
  Smartphone,
  SquareKanban,
  SquarePen,
  Sun,
  Workflow,
} from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Link, useLocation } from "wouter";
import { isDevice, may } from "../api/access.tsx";
import { cards } from "../api/live.ts";
import { useGet } from "../api/queries.ts";
import icon from "../icon.svg";
import { useCell } from "../ui/cell.ts";
import { MOD, useCommands } from "../ui/commands.ts";
import { IconButton, Keys } from "../ui/controls.tsx";
import { THEMES, theme } from "../ui/theme.ts";
import { Help, Palette } from "./palette.tsx";

const PLACES: { href: string; label: string; icon: LucideIcon; keys: string }[] = [
  { href: "/new", label: "New task", icon: SquarePen, keys: "c" },
  { href: "/inbox", label: "Inbox", icon: Inbox, keys: "g i" },
  { href: "/", label: "Board", icon: SquareKanban, keys: "g b" },
  { href: "/batches", label: "Batches", icon: Workflow, keys: "g t" },
  { href: "/discussions", label: "Discuss", icon: MessagesSquare, keys: "g u" },
  { href: "/designs", label: "Design", icon: PenTool, keys: "g n" },
  { href: "/runtimes", label: "Runtimes", icon: Bot, keys: "g r" },
  { href: "/workers", label: "Workers", icon: Server, keys: "g w" },
  { href: "/devices", label: "Devices", icon: Smartphone, keys: "g v" },
];
const THEME_ICONS = { system: Monitor, light: Sun, dark: Moon };

export function Sidebar(): ReactNode {
  const [path, navigate] = useLocation();
  const [open, setOpen] = useState<"palette" | "help">();
  const current = useCell(theme);
  const waiting = (useCell(cards) ?? []).reduce((sum, card) => sum + card.requests.length + Number(!!card.trouble), 0);
  const section = `/${path.split("/")[1]}`.replace("/tasks", "/");
  const hasCluster = useGet("GET /setup", {}).data?.cluster;
  const isHidden: Record<string, boolean> = {
    "/new": !may("work"),
    // A canvas is served to Belay's own machine alone.
    "/designs": isDevice(),
    "/workers": !hasCluster,
    "/devices": !may("administer"),
  };
  const places = PLACES.filter(({ href }) => !isHidden[href]);
  const close = (): void => setOpen(undefined);

  useCommands("Everywhere", [
    ...places.map(({ href, label, keys }) => ({ label, keys, run: () => navigate(href) })),
    may("work") && { label: "New batch", run: () => navigate("/batches/new") },
    { label: "Keyboard shortcuts", keys: "?", run: () => setOpen("help") },
    ...THEMES.map((name) => name !== current && { label: `Use the ${name} theme`, run: () => theme.set(name) }),
  ]);
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (event.key !== "k" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      setOpen(document.querySelector("[data-modal]") ? undefined : "palette");
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);

  return (
    <nav className="sidebar" aria-label="Main">
      <div className="brand">
        <img src={icon} alt="" />
        <span>Belay</span>
      </div>
      {places.map(({ href, label, icon: Icon }) => (
        <Link key={href} href={href} className="place" aria-current={section === href ? "page" : undefined}>
          <Icon />
          <span>{label}</span>
          {href === "/inbox" && waiting > 0 && <b className="count">{waiting}</b>}
        </Link>
      ))}
      <button type="button" className="place" onClick={() => setOpen("palette")}>
        <Search />
        <span>Find</span>
        <Keys keys={`${MOD} K`} />
      </button>
      <footer>
        <IconButton
          label={`Theme: ${current}`}
          icon={THEME_ICONS[current]}
          onClick={() => theme.set(THEMES[THEMES.indexOf(current) + 1] ?? THEMES[0])}
        />
        <IconButton label="Keyboard shortcuts" icon={Keyboard} onClick={() => setOpen("help")} />
      </footer>
      {open === "palette" && <Palette onClose={close} />}
      {open === "help" && <Help onClose={close} />}
    </nav>
  );
}
