// When a limit ends, from the ways in which providers and agents put it.

const SECOND = 1000;
const DAY = 86_400 * SECOND;
const UNIT_MS: Record<string, number> = { ms: 1, s: SECOND, m: 60 * SECOND, h: 3600 * SECOND, d: DAY };
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
/** No limit lasts longer, so a later time was misread. */
const MAX_WAIT_MS = 400 * DAY;

const MOMENT_FIELD = /^(resets?|retry)[-_]?(at|time)$/i;
const DELAY_FIELD = /^(?:(?:resets?|retry)[-_]?(?:after|delay|in))[-_]?(ms|s|sec|secs|seconds)?$/i;

const LEAD =
  /\b(?:resets?|retry(?:ing)?|try again|wait(?:ing)?|until)(?:[ _-]?(?:after|at|in|on|for|delay))?[\s:="']*/gi;
const AMOUNT =
  /^(?:,|and|\s)*(\d+(?:\.\d+)?) ?(ms|milliseconds?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])/i;
const TIMESTAMP = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d| UTC)?|^\d{10}(?:\d{3})?\b/;
const CLOCK =
  /^(?:(?<month>[a-z]{3})[a-z]* (?<day>\d\d?)(?:st|nd|rd|th)?,? (?:(?<year>\d{4}),? )?(?:at )?)?(?<hour>\d\d?)(?::(?<minute>\d\d))? ?(?<half>[ap]m)(?: \((?<zone>[\w/+-]+)\))?/i;

/** From a field such as `resetsAt` or `retry-after`. Times are in milliseconds since 1970. */
export function resetInField(name: string, value: string | number, now: number): number | undefined {
  const text = String(value).trim();
  if (MOMENT_FIELD.test(name)) return plausible(timestamp(text), now);
  const delay = DELAY_FIELD.exec(name);
  if (!delay) return undefined;
  const unit = delay[1]?.toLowerCase() === "ms" ? 1 : SECOND;
  const ms = /^\d+(\.\d+)?$/.test(text) ? Number(text) * unit : duration(text);
  // HTTP allows a date in place of a delay.
  return plausible(ms === undefined ? Date.parse(text) : now + ms, now);
}

/** From words such as "try again in 2h 5m" or "resets 11:34pm (UTC)". The latest counts, if there are several. */
export function resetInText(text: string, now: number): number | undefined {
  const times = [...text.matchAll(LEAD)].map(({ 0: lead, index }) => {
    const rest = text.slice(index + lead.length, index + lead.length + 80);
    const seconds = /retry.?after/i.test(lead) ? /^\d{1,7}(?= *($|[,;")\n]|\.(?!\d)))/.exec(rest)?.[0] : undefined;
    const ms = duration(seconds ? `${seconds}s` : rest);
    return plausible(ms === undefined ? (timestamp(rest) ?? clockTime(rest, now)) : now + ms, now);
  });
  return latest(times);
}

export function latest(times: (number | undefined)[]): number | undefined {
  return times.reduce((a, b) => (a === undefined || (b !== undefined && b > a) ? b : a), undefined);
}

function plausible(time: number | undefined, now: number): number | undefined {
  return time !== undefined && time >= now && time <= now + MAX_WAIT_MS ? Math.round(time) : undefined;
}

function duration(text: string): number | undefined {
  const [whole, amount, unit] = AMOUNT.exec(text) ?? [];
  if (!whole || !unit) return undefined;
  const key = /^(ms|milli)/i.test(unit) ? "ms" : unit.charAt(0).toLowerCase();
  return Number(amount) * (UNIT_MS[key] ?? 0) + (duration(text.slice(whole.length, 80)) ?? 0);
}

function timestamp(text: string): number | undefined {
  const stamp = TIMESTAMP.exec(text)?.[0];
  if (!stamp) return undefined;
  return stamp.includes("-") ? Date.parse(stamp.replace(" UTC", "Z")) : Number(stamp.padEnd(13, "0"));
}

/** The next time that a clock shows this. Without a zone it is this machine's, where the agent runs too. */
function clockTime(text: string, now: number): number | undefined {
  const { month, day, year, hour, minute = "0", half, zone } = CLOCK.exec(text)?.groups ?? {};
  const offset = hour ? offsetOf(zone, now) : undefined;
  if (offset === undefined || (month && !MONTHS.includes(month.toLowerCase()))) return undefined;
  const today = new Date(now + offset);
  const hours = (Number(hour) % 12) + (half?.toLowerCase() === "pm" ? 12 : 0);
  const candidates = [0, 1].map((later) => {
    const shown = month
      ? Date.UTC(Number(year ?? today.getUTCFullYear() + later), MONTHS.indexOf(month.toLowerCase()), Number(day))
      : Date.UTC(today.getUTCFullYear(), today.getUTCMonth(), today.getUTCDate() + later);
    const clock = shown + (hours * 60 + Number(minute)) * 60 * SECOND;
    // The clocks may be changed before then.
    return clock - (offsetOf(zone, clock - offset) ?? offset);
  });
  // Seconds are left out, so the minute that is in progress has not passed.
  const next = candidates.find((time) => time + 60 * SECOND > now);
  return next && Math.max(next, now);
}

/** How far a zone is ahead of UTC. Undefined if there is no such zone. */
function offsetOf(timeZone: string | undefined, at: number): number | undefined {
  try {
    const name = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" }).format(at);
    const [, sign = "+", hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(name) ?? [];
    return Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * 60 * SECOND;
  } catch {
    return undefined;
  }
}
