// The editor of a sweep: a row of values for each setting, crossed or taken together.

import { fill, h, labelled, newId, select } from "../lib/dom.js";
import { editor } from "./editor.js";
import { placesIn } from "./field.js";
import { line } from "./plain.js";
import { repeat } from "./repeat.js";
import { schemaAt, shapesOf } from "./schema.js";
import { listEntries, readScalar } from "./text.js";

const MODES = [
  ["crossed", "In every combination"],
  ["together", "Together: all the first values, then all the second…"],
];

export function sweepEditor(sweep) {
  const mode = select(MODES, Array.isArray(sweep) ? "together" : "crossed");
  const rows = repeat("setting to sweep", columnsOf(sweep ?? {}), settingEditor, {
    numbered: false,
  });

  function read() {
    const columns = rows.read().filter(([path]) => path);
    if (!columns.length) return undefined;
    const given = (value) => value !== undefined;
    if (mode.value === "crossed")
      return Object.fromEntries(columns.map(([path, xs]) => [path, xs.filter(given)]));
    const length = Math.max(...columns.map(([, values]) => values.length));
    return Array.from({ length }, (_, k) =>
      Object.fromEntries(columns.map(([path, xs]) => [path, xs[k]])),
    );
  }
  const element = h(
    "div",
    { class: "stack sweep", "data-name": "sweep" },
    rows.element,
    labelled("Combine settings", mode),
  );
  return { element, read };
}

function columnsOf(sweep) {
  if (!Array.isArray(sweep)) return Object.entries(sweep);
  const paths = new Set(sweep.flatMap(Object.keys));
  return [...paths].map((path) => [path, sweep.map((config) => config[path])]);
}

function settingEditor([path, values] = ["", []]) {
  const known = h("datalist", { id: newId() });
  const setting = h("input", {
    value: path,
    list: known.id,
    placeholder: "algorithm.alpha",
    onfocus,
    onchange,
  });
  const holder = h("div", { "data-name": path });
  let inner = valuesEditor(path, values);

  function onfocus() {
    const places = [...placesIn(setting.form)].filter(([each]) => !each.startsWith("sweep"));
    const hasKind = (each) => shapesOf(schemaAt(each)).every((shape) => shape.properties?.kind);
    const paths = places.flatMap(([each]) => (hasKind(each) ? [`${each}.kind`, each] : each));
    fill(
      known,
      paths.map((value) => h("option", { value })),
    );
  }

  function onchange() {
    holder.dataset.name = setting.value.trim();
    const next = valuesEditor(holder.dataset.name, []);
    // Replacing a line of text would lose both what it holds and the focus on its way there.
    if (!(next.isLine && inner.isLine)) fill(holder, (inner = next).element);
  }

  const element = h(
    "div",
    { class: "setting" },
    labelled("Setting", setting),
    known,
    fill(holder, inner.element),
  );
  return { element, read: () => [setting.value.trim(), inner.read()] };
}

/** A line of text for scalars; for objects and lists, an editor each. */
function valuesEditor(path, values) {
  const schema = schemaAt(path);
  const shapes = shapesOf(schema).filter((shape) => shape.type !== "null");
  const nested = shapes.length && shapes.every((shape) => shape.properties || shape.items);
  if (nested || values.some((value) => value instanceof Object)) {
    return repeat("value", values, (value) => editor(schema, value, { skippable: true }));
  }
  const texts = values.map((value) => (value === null ? "null" : value));
  const { element, read } = line(texts, "0.1, 0.2, 2^-3", (text) =>
    listEntries(text).map(readScalar),
  );
  const trimmed = (list = []) =>
    list.slice(0, list.findLastIndex((value) => value !== undefined) + 1);
  return { element: labelled("Values", element), read: () => trimmed(read()), isLine: true };
}
