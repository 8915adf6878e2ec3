// Calling the service. Paths are relative, so the page also works under a proxy's prefix.

import { h } from "./dom.js";
import { parseJson } from "./json.js";

const KEY = "tilewalk-key";

export const storedKey = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

export function storeKey(key, lasting) {
  forgetKey();
  (lasting ? localStorage : sessionStorage).setItem(KEY, key);
}

export function forgetKey() {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(KEY);
}

/** A refusal, with a `field` and `message` for each of its `errors`. With no reply, status is 0. */
export class Problem extends Error {
  constructor({ status, detail, errors = [] }) {
    super(detail[0].toUpperCase() + detail.slice(1));
    Object.assign(this, { status, errors });
  }
}

async function send({ path, body, method = body ? "POST" : "GET", key = storedKey() }) {
  const headers = {
    "Content-Type": "application/json",
    ...(key && { Authorization: `Bearer ${key}` }),
  };
  const reply = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Problem({ status: 0, detail: "the service cannot be reached" });
  });
  if (reply.ok) return reply;
  const { status } = reply;
  const problem = await reply.json().catch(() => ({}));
  throw new Problem({ status, detail: `the service answered ${status}`, ...problem });
}

export async function call(request) {
  return parseJson((await (await send(request)).text()) || "null");
}

export const get = (path) => call({ path });

/** By `fetch`, since a plain link could carry the key only in its address. */
export async function download(request, name) {
  const href = URL.createObjectURL(await (await send(request)).blob());
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
