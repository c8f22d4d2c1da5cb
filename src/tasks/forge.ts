import { readHomeSettings } from "../config/home-settings.ts";
import type { Lookup } from "../forges/locate.ts";

/** For one piece of work with a forge, all of which must fit into `timeouts.delivery`. */
export function lookupFor(home: string, signal?: AbortSignal): Lookup {
  const { forges, timeouts } = readHomeSettings(home);
  const overdue = AbortSignal.timeout(timeouts.delivery);
  return { forges, signal: signal ? AbortSignal.any([signal, overdue]) : overdue };
}
