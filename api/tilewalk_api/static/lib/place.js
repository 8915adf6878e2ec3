// What is on screen is kept after the # of the address, so back, reload and links work.

import { parseJson } from "./json.js";

export function here() {
  const [, path, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  return { path: path || "/", query: new URLSearchParams(query) };
}

/** A list repeats its name, and an empty value is left out. */
export function withQuery(path, values = {}) {
  const pairs = Object.entries(values).flatMap(([name, x]) =>
    [x].flat().map((each) => [name, each]),
  );
  const query = String(new URLSearchParams(pairs.filter(([, x]) => x != null && x !== "")));
  return query ? `${path}?${query}` : path;
}

export const withSpec = (path, spec) => withQuery(path, { spec: JSON.stringify(spec) });

export function specIn(query) {
  try {
    return parseJson(query.get("spec") ?? "null");
  } catch {
    throw new Error("The settings in this link are cut short or damaged.");
  }
}

export function go(address) {
  location.hash = address;
}

/** Replace the query without adding to the history. A view that has been left changes nothing. */
export function remember(signal, values) {
  if (!signal.aborted) history.replaceState(null, "", withQuery(`#${here().path}`, values));
}
