import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";

const mark = randomUUID();
const marked = new RegExp(`"${mark}(-?\\d+)"`, "g");

/** JSON.stringify, but for what that would refuse or hide from rules: bigints, maps and sets. */
export function encode(value: unknown): string {
  const text = JSON.stringify(value, (_, item: unknown) => {
    if (typeof item === "bigint") return `${mark}${item}`;
    if (item instanceof Map) return Object.fromEntries(item);
    return item instanceof Set ? [...item] : item;
  });
  return text.replace(marked, "$1");
}

const token = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** JSON.parse, but an integer that a number would round becomes a bigint. */
export function decodeExactly<T>(text: string): T {
  const unsafe = (found: string): boolean => /^-?\d+$/.test(found) && !Number.isSafeInteger(Number(found));
  return JSON.parse(
    text.replace(token, (found) => (unsafe(found) ? `"${mark}${found}"` : found)),
    (_, item: unknown) => (typeof item === "string" && item.startsWith(mark) ? BigInt(item.slice(mark.length)) : item),
  );
}

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Applies a patch. What it left alone stays the caller's own: a date, a bigint, a function. */
export function mend(original: unknown, mended: unknown): unknown {
  const sent: unknown = JSON.parse(encode([original]))[0];
  if (isDeepStrictEqual(sent, mended)) return original;
  if (Array.isArray(original) && Array.isArray(mended) && original.length === mended.length) {
    return mended.map((item, i) => mend(original[i], item));
  }
  if (!isRecord(original) || !isRecord(sent) || !isRecord(mended)) return mended;
  const unsent = Object.entries(original).filter(([key]) => !Object.hasOwn(sent, key));
  const kept = Object.entries(mended).map(([key, item]) => [key, mend(original[key], item)]);
  return Object.fromEntries([...unsent, ...kept]);
}
