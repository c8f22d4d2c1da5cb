import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { holds, textOf } from "../../test/support/fuzz.ts";
import { faultInMeta } from "./acp/account.ts";
import { readFault } from "./fault.ts";

const NOW = Date.parse("2027-01-10T12:00:00Z");
const resetOf = (report: unknown) => {
  const { resetsAt } = readFault(report, NOW);
  return resetsAt && new Date(resetsAt).toISOString().replace(".000", "");
};

it.for<[string, unknown]>([
  ["limit", { message: "Internal error: You've hit your 5-hour limit · resets 11pm (UTC)" }],
  ["limit", { message: "Internal error", data: { errorKind: "rate_limit" } }],
  ["limit", { message: "Internal error", data: { codexErrorInfo: "usageLimitExceeded" } }],
  ["limit", { code: 429, message: "Later." }],
  ["limit", { info: { responseTooManyFailedAttempts: { httpStatusCode: 429 } } }],
  ["limit", '{"error":{"type":"insufficient_quota"}}'],
  ["limit", "\x1b[31mERROR\x1b[0m API error \x1b[3mstatus\x1b[0m=429"],
  ["limit", "Attempt 1 failed with status 429. Retrying with backoff"],
  ["limit", "Rate limit exceeded"],
  ["limit", "You have exhausted your daily quota on this model."],
  ["limit", "Credit balance is too low"],
  ["limit", "request rejected (429)"],
  ["sign-in", { code: 401, message: "No." }],
  ["sign-in", { message: "Internal error", data: "Unauthorized (401) from the provider" }],
  ["sign-in", "Your access token could not be refreshed. Please log out and sign in again."],
  ["sign-in", "API key not valid. Please pass a valid API key."],
  ["other", "EDQUOT: disk quota exceeded, write"],
  ["other", "TypeError: x is undefined\n    at run (/app/error.js:429:7)"],
  ["other", "session 429 not found after 429 ms"],
  ["other", "rate limit remaining: 4999"],
  ["other", "Approaching your usage limit"],
  ["other", '{"rateLimited":false}'],
  ["other", "MCP server github: API rate limit exceeded"],
  ["other", "GitHub API rate limit exceeded"],
  ["other", "Error flushing log events: HTTP 429"],
  ["other", "Quota exceeded (os error 122)"],
  ["other", "You have reached your context limit"],
  ["other", "The prompt exceeds the context limit"],
  ["other", { message: "Overloaded", status: 529 }],
])("takes for %s: %j", ([kind, report]) => {
  expect(readFault(report).kind).toBe(kind);
});

it.for<[unknown, string]>([
  [{ code: -32603, message: "Internal error" }, ""],
  [{ code: -32603, message: "Internal error", data: { details: "No space\n    at write (fs.js:1)" } }, "No space"],
  [{ code: -32603, message: "Internal error", data: { errorKind: "transport_lost" } }, "(errorKind: transport_lost)"],
  [{ message: '{"error":{"message":"Slow down","code":429}}' }, "Slow down"],
  [{ message: "No", data: { plan: "max", account: { id: "7731" }, path: "/a" } }, "No (path: /a)"],
  ["Unexpected server error. Check server logs for details.", ""],
])("keeps the words of %j that say something", ([report, text]) => {
  expect(readFault(report).text).toBe(text);
});

describe("a limit's reset", () => {
  it.for<[unknown, string | undefined]>([
    ["resets 11:34pm (UTC)", "2027-01-10T23:34:00Z"],
    ["resets 3am (UTC)", "2027-01-11T03:00:00Z"],
    ["resets 12pm (UTC)", "2027-01-10T12:00:00Z"],
    ["resets 9am (America/New_York)", "2027-01-10T14:00:00Z"],
    ["resets Apr 2, 9am (America/New_York)", "2027-04-02T13:00:00Z"],
    ["try again at Jan 13th, 2027 4:05 PM (Asia/Kolkata)", "2027-01-13T10:35:00Z"],
    ["Please try again in 1m30s.", "2027-01-10T12:01:30Z"],
    ["Try again in 2 days 3 hours and 4 minutes", "2027-01-12T15:04:00Z"],
    ["Suggested retry after 7200s.", "2027-01-10T14:00:00Z"],
    ["Retry-After: 3600", "2027-01-10T13:00:00Z"],
    ["quota resets at 2027-01-11T00:00:00Z", "2027-01-11T00:00:00Z"],
    [{ rateLimit: { resetsAt: NOW / 1000 + 60 } }, "2027-01-10T12:01:00Z"],
    [{ "retry-after": "Sun, 10 Jan 2027 13:00:00 GMT" }, "2027-01-10T13:00:00Z"],
    [{ details: [{ retryDelay: "90s" }] }, "2027-01-10T12:01:30Z"],
    ["retry 3 of 10", undefined],
    ["resets 3am (Nowhere/Land)", undefined],
    [{ resetsAt: "2020-01-01T00:00:00Z" }, undefined],
  ])("is read from %j", ([report, time]) => {
    expect(resetOf(report)).toBe(time);
  });

  it("is the same in every way of saying it", async () => {
    const minutes = fc.integer({ min: 1, max: 23 * 60 });
    const zone = fc.constantFrom("UTC", "Asia/Kathmandu", "America/St_Johns", "Pacific/Auckland");
    await holds(
      fc.property(minutes, zone, (wait, timeZone) => {
        const time = NOW + wait * 60_000;
        const clock = new Date(time).toLocaleTimeString("en-US", { timeZone, timeStyle: "short" }).replace(/\s/, "");
        const reports = [
          `try again in ${Math.floor(wait / 60)}h ${wait % 60}m`,
          `retry after ${wait * 60} seconds`,
          `resets ${clock} (${timeZone})`,
          `resets at ${new Date(time).toISOString()}`,
          { resets_at: time / 1000 },
          { "retry-after-ms": wait * 60_000 },
        ];
        for (const report of reports)
          expect({ report, time: readFault(report, NOW).resetsAt }).toEqual({ report, time });
      }),
    );
  });

  it("is a valid time to come, or absent, whatever the report", async () => {
    const words = textOf([
      ...["resets ", "retry after ", "try again in ", "Jan ", "31", "99", "9".repeat(13), ":", ".", "pm", "h", "ms"],
      ...[" (UTC)", " (x)", "2027-13-45T", "25:61", " ", "rate limit", '{"resetsAt":', "}", "\n"],
    ]);
    const key = fc.constantFrom("resetsAt", "retry-after", "error", "message", "quota", "code", "__proto__");
    const report = fc.oneof(words, fc.dictionary(key, fc.oneof(words, fc.double(), fc.jsonValue())));
    await holds(
      fc.property(report, (each) => {
        const { resetsAt = NOW } = readFault(each, NOW);
        expect(Date.parse(new Date(resetsAt).toISOString())).toBe(resetsAt);
        expect(resetsAt).toBeGreaterThanOrEqual(NOW);
        expect(() => faultInMeta(each)).not.toThrow();
      }),
      1000,
    );
  });
});

it.for<[object, string | undefined]>([
  [{ error: { code: "quota_exceeded", message: "No more." } }, "limit"],
  [{ vendor: { lastError: "429 Too Many Requests" } }, "limit"],
  [{ quota: { exceeded: true } }, "limit"],
  [{ quotaExceeded: true }, "limit"],
  [{ errorCode: "RESOURCE_EXHAUSTED" }, "limit"],
  [{ error: { status: 401 } }, "sign-in"],
  [{ error: "A hook failed." }, "other"],
  [{ quota: { token_count: { input_tokens: 429 }, model_usage: [] }, error: null }, undefined],
  [{ rateLimit: { status: "allowed", exceeded: false } }, undefined],
  [{ title: "Fix 'rate limit exceeded'", result: "It says: quota exceeded" }, undefined],
])("finds in the `_meta` %j: %s", ([meta, kind]) => {
  expect(faultInMeta(meta)?.kind).toBe(kind);
});

it("takes a limit that allows the turn for none, whatever it says of overage", () => {
  expect(faultInMeta({ rateLimit: { status: "allowed", overageStatus: "exhausted" } })).toBeUndefined();
});
