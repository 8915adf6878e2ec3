// A request as curl or Python. Both read the key from the environment, so a copy never holds it.

import { storedKey } from "./api.js";
import { button, disclosure, fill, h, muted, row } from "./dom.js";
import { isObject } from "./json.js";

const KEY_VARIABLE = "TILEWALK_KEY";
const WIDTH = 72;
const PYTHON_WORDS = { true: "True", false: "False", null: "None" };

const inShell = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const inPython = (scalar) => PYTHON_WORDS[JSON.stringify(scalar)] ?? JSON.stringify(scalar);

/** Lists and objects go on one line where they fit. */
function literal(value, writeScalar, indent) {
  if (!Array.isArray(value) && !isObject(value)) return writeScalar(value);
  const inner = `${indent}    `;
  const [open, close] = isObject(value) ? "{}" : "[]";
  const entries = Object.entries(value).map(
    ([name, x]) =>
      (isObject(value) ? `${JSON.stringify(name)}: ` : "") + literal(x, writeScalar, inner),
  );
  if (entries.join(", ").length <= WIDTH) return open + entries.join(", ") + close;
  return `${open}\n${inner}${entries.join(`,\n${inner}`)}\n${indent}${close}`;
}

function curl(url, body) {
  return [
    `curl ${inShell(url)}`,
    storedKey() && `-H "Authorization: Bearer $${KEY_VARIABLE}"`,
    body && "-H 'Content-Type: application/json'",
    body && `-d ${inShell(literal(body, JSON.stringify, "  "))}`,
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}

function python(url, body) {
  const options = [
    inPython(url),
    storedKey() && `headers={"Authorization": "Bearer " + os.environ["${KEY_VARIABLE}"]}`,
    body && `json=${literal(body, inPython, "    ")}`,
    "timeout=90",
  ].filter(Boolean);
  return [
    `${storedKey() ? "import os\n\n" : ""}import httpx2\n`,
    `reply = httpx2.${body ? "post" : "get"}(`,
    ...options.map((option) => `    ${option},`),
    ")",
    "print(reply.text)",
  ].join("\n");
}

/** `requests()` gives what the view asks of the service, as `{ title, path, body }`. */
export function snippets(requests) {
  const content = h("div", { class: "stack" });
  const element = disclosure("Copy as curl or Python", content);
  function refresh() {
    if (!element.open) return;
    const hint = storedKey() && muted("Set ", h("code", {}, KEY_VARIABLE), " to your key first.");
    fill(content, hint, requests().map(both));
  }
  element.addEventListener("toggle", refresh);
  return { element, refresh };
}

function both({ title, path, body }) {
  const url = new URL(path, location.href).href;
  const sent = body && JSON.parse(JSON.stringify(body));
  const blocks = [block("curl", curl(url, sent)), block("Python", python(url, sent))];
  return h(
    "section",
    { "aria-label": title },
    h("h3", {}, title),
    h("div", { class: "columns" }, blocks),
  );
}

function block(language, text) {
  const code = h("pre", { tabindex: 0 }, text);
  const outcome = h("span", { class: "muted", role: "status" });
  async function copy() {
    getSelection().selectAllChildren(code);
    // Browsers offer the clipboard only on HTTPS and localhost.
    await navigator.clipboard?.writeText(text);
    fill(outcome, navigator.clipboard ? "Copied" : "Selected: press Ctrl+C or ⌘C");
  }
  return h("div", { class: "snippet" }, row(button(`Copy ${language}`, copy), outcome), code);
}
