// A whole form for one request.

import { card, disclosure, h } from "../lib/dom.js";
import { pick } from "../lib/json.js";
import { fieldEditor, readAll } from "./editor.js";
import { clearErrors, showErrors } from "./field.js";

const PARTS = ["environment", "approximator", "algorithm"];

/**
 * `fields` are schemas by name. The parts of a method get a card each, `above(take)` and
 * `sections(take)` lay out what goes before and after them, and any field left over is folded away unless it is set. `custom` holds editors made
 * elsewhere. `onSubmit` gets the spec; if it throws a problem, its errors go beside their fields.
 */
export function specForm({
  fields,
  spec,
  custom = {},
  above,
  sections,
  action,
  onSubmit,
  onChange,
}) {
  const editors = {};
  for (const [name, schema] of Object.entries(fields))
    editors[name] = custom[name] ?? fieldEditor(name, schema, spec[name], PARTS.includes(name));
  const read = () => readAll(editors);

  const left = new Set(Object.keys(editors));
  const take = (...names) =>
    Object.entries(pick(editors, names)).map(([name, each]) => left.delete(name) && each.element);
  const parts = h(
    "div",
    { class: "columns parts" },
    take(...PARTS).map((part) => card(null, part)),
  );
  const [top, middle] = [above?.(take), sections?.(take)];
  const isSet = (name) =>
    spec[name] != null && JSON.stringify(spec[name]) !== JSON.stringify(fields[name].default);
  const hidesSettings = [...left].some(isSet);
  const more =
    left.size > 0 && disclosure("More settings", h("div", { class: "field-grid" }, take(...left)));
  if (hidesSettings) more.open = true;

  const submitter = h("button", { class: "primary" }, action);
  const unplaced = h("div", { class: "stack" });
  let askedAgain;

  async function submit() {
    if (submitter.ariaBusy) {
      askedAgain = true;
      return;
    }
    const sent = read();
    submitter.ariaBusy = true;
    askedAgain = false;
    clearErrors(element);
    await onSubmit(sent).catch((problem) => showErrors(element, problem, unplaced));
    submitter.ariaBusy = null;
    // A double click is one request, but an edit made meanwhile is not lost.
    if (askedAgain && JSON.stringify(read()) !== JSON.stringify(sent)) await submit();
  }

  function onsubmit(event) {
    event.preventDefault();
    submit();
  }

  const attributes = {
    class: "stack",
    autocomplete: "off",
    onsubmit,
    onchange: () => onChange?.(read()),
  };
  const element = h(
    "form",
    attributes,
    top,
    parts,
    middle,
    more,
    unplaced,
    h("div", { class: "submit" }, submitter),
  );
  return { element, editors, read, submit };
}
