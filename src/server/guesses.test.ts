import { expect, it, onTestFinished, vi } from "vitest";
import { Guesses } from "./guesses.ts";

it("makes only the address that guessed wait, and only until the minute is over", () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const guesses = new Guesses();
  for (let guess = 0; guess < 10; guess++) guesses.count("guesser", String(guess));
  vi.advanceTimersByTime(20_000);
  expect({ guesser: guesses.wait("guesser"), other: guesses.wait("other") }).toEqual({ guesser: 40, other: 0 });
  vi.advanceTimersByTime(40_000);
  expect(guesses.wait("guesser")).toBe(0);
});
