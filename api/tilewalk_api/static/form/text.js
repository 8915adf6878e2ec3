// Values as people type them: 0.1, 2^-13, lists with commas, and tables with a row to a line.

import { isHuge } from "../lib/json.js";

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const WORDS = new Map([
  ["true", true],
  ["false", false],
  ["null", null],
]);

/** What is not a number stays text, for the service to read or to refuse. */
export function readScalar(typed) {
  const text = typed.trim().replaceAll("−", "-");
  if (text === "") return undefined;
  if (WORDS.has(text)) return WORDS.get(text);
  return NUMBER.test(text) && Number.isFinite(Number(text)) && !isHuge(text) ? Number(text) : text;
}

/** Blank entries are kept, and so is a fraction such as 0.5 / 8. */
export const listEntries = (text) =>
  text.replace(/^\s*[[(]|[\])]\s*$/g, "").split(/[,;]|(?<=\w)\s+(?=-?[\w.])/);

export const readList = (text) =>
  text
    .split(/[\s,;()[\]]+/)
    .filter(Boolean)
    .map(readScalar);

export const looksLikeList = (text) => /[,;[]|\S\s+\S/.test(text);

export const readState = (text, environment) =>
  environment.finite ? readScalar(text) : readList(text);

export const lines = (text) => text.split("\n").filter((line) => line.trim());

export function written(value, separator = ", ") {
  if (!Array.isArray(value)) return String(value ?? "");
  return value.map((each) => written(each)).join(separator);
}
