// An editor for whatever a schema describes. No kind of environment, approximator or algorithm
// is named here: they all come from the catalog.

import { fill, h, select } from "../lib/dom.js";
import { formula, label, prose } from "../lib/format.js";
import { isObject, pick } from "../lib/json.js";
import { field } from "./field.js";
import { plainEditor, untouchedGives } from "./plain.js";
import { repeat } from "./repeat.js";
import { entryOf, fieldsOf, kindOf, namesOf, shapesOf } from "./schema.js";

/** With `skippable`, the menu of an object also offers to give no value at all. */
export function editor(schema, value, { required = false, skippable = false } = {}) {
  const shapes = shapesOf(schema).filter((shape) => shape.type !== "null");
  const nullable = shapes.length < shapesOf(schema).length;
  const objects = shapes.filter((shape) => shape.properties);
  const plain = shapes.filter((shape) => !shape.properties);
  const item = plain[0]?.items && shapesOf(plain[0].items)[0];

  if (item?.properties) return repeat("row", value ?? [], (each) => objectEditor(item, each));
  if (objects.length) {
    const choice = choiceEditor({ objects, plain, nullable, skippable }, value, schema.default);
    return required || value !== undefined ? choice : untouchedGives(undefined, choice);
  }
  const typed = plainEditor(plain, value, schema.default);
  return required && nullable ? { ...typed, read: () => typed.read() ?? null } : typed;
}

/** An editor in a labelled field. */
export function fieldEditor(name, schema, value, required) {
  const { element, read } = editor(schema, value, { required });
  return { element: field(name, label(name), schema.description, element), read };
}

export function readAll(editors) {
  const entries = Object.entries(editors).map(([name, each]) => [name, each.read()]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function objectEditor(shape, value = {}) {
  const kind = kindOf(shape);
  const rule = entryOf(shape)?.rule;
  const editors = {};
  const isRequired = (name) => shape.required?.includes(name);
  const isRefinement = ([name, schema]) =>
    !isRequired(name) && shapesOf(schema).some((each) => each.properties);
  const schemas = Object.entries(fieldsOf(shape));
  for (const [name, schema] of schemas.sort((a, b) => isRefinement(a) - isRefinement(b))) {
    editors[name] = fieldEditor(name, schema, value[name], isRequired(name));
  }
  const about = kind && h("p", { class: "hint" }, prose(shape.description?.split("\n\n")[0]));
  const fields = Object.values(editors).map((each) => each.element);
  const element = h(
    "div",
    { class: "fields" },
    about,
    rule && h("p", { class: "rule" }, formula(rule)),
    fields,
  );
  return { element, read: () => ({ ...(kind && { kind }), ...readAll(editors) }) };
}

/** A menu of the kinds, beside a plain value or nothing where those are allowed. */
function choiceEditor({ objects, plain, nullable, skippable }, value, fallback) {
  const kinds = new Map(objects.map((shape) => [kindOf(shape) ?? "yes", shape]));
  const others = [skippable && "as above", nullable && "none", plain.length && "number"].filter(
    Boolean,
  );
  const names = [...others, ...kinds.keys()];

  function nameOf(given) {
    if (given === undefined)
      return skippable || fallback === undefined ? names[0] : nameOf(fallback);
    if (!isObject(given)) return given === null ? "none" : "number";
    return (
      kindOf(
        objects.find((shape) => namesOf(shape.properties.kind ?? {}).includes(given.kind)) ??
          objects[0],
      ) ?? "yes"
    );
  }

  const menu = select(
    names.map((name) => [name, name]),
    nameOf(value),
    { onchange: () => show() },
  );
  const typed =
    plain.length &&
    plainEditor(
      plain,
      isObject(value) ? undefined : value,
      isObject(fallback) ? undefined : fallback,
    );
  const body = h("div", { class: "chosen" });
  let shape, inner;

  function show(given) {
    const next = kinds.get(menu.value);
    inner = next && objectEditor(next, given ?? startOf(next, shape, inner?.read()));
    shape = next;
    fill(body, inner?.element);
    if (typed) typed.element.hidden = menu.value !== "number";
  }

  function read() {
    if (menu.value === "number") return typed.read();
    return menu.value === "none" ? null : inner?.read();
  }

  show(isObject(value) ? value : undefined);
  if (typed || skippable) menu.ariaLabel = "Given as";
  const element = h(
    "div",
    { class: typed ? "choice either" : "choice" },
    typed ? typed.element : null,
    menu,
    body,
  );
  return { element, read };
}

/** A newly chosen kind keeps the settings that it shares with the last, such as α. */
function startOf(shape, lastShape, lastValue = {}) {
  const shared = (name) =>
    JSON.stringify(shape.properties[name]) === JSON.stringify(lastShape.properties[name]);
  const example = shape.required && entryOf(shape)?.example;
  return { ...example, ...pick(lastValue, Object.keys(lastValue).filter(shared)) };
}
