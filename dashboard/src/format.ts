/** Numbers and times as people read them. Times are in the browser's zone. */

const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

export const number = (value: number) => numbers.format(value);

export const counted = (count: number, noun: string, plural = `${noun}s`) =>
  `${number(count)} ${count === 1 ? noun : plural}`;

/** `the cell us`, or `the cells ap and us`. */
export const theCells = (names: string[]) =>
  `the ${names.length === 1 ? "cell" : "cells"} ${new Intl.ListFormat("en").format(names)}`;

export function duration(seconds: number): string {
  if (seconds < 60) return `${Math.max(0, Math.floor(seconds))}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  if (seconds < 48 * 3600) return `${Math.floor(seconds / 3600)}h`;
  return `${Math.floor(seconds / 86_400)}d`;
}

/** `2026-12-22T14:30:00`, as a `datetime-local` input has it. Empty for what is no time. */
export function localTime(time: string | number): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return "";
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

/** With its date, unless that is today's. */
export function clockTime(time: string | number, now = Date.now()): string {
  const [day, clock] = localTime(time).split("T");
  return localTime(now).startsWith(`${day}T`) ? `${clock}` : `${day} ${clock}`;
}

/** `ServerBecameReady` as `Server became ready`. */
export const spaced = (name: string) =>
  name.replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);

export const sentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
