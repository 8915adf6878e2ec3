// Editors for numbers, words and lists of them. An editor is `{ element, read }`, and reads
// `undefined` when it is left blank.

import { h, select } from "../lib/dom.js";
import { namesOf, shapesOf } from "./schema.js";
import { lines, looksLikeList, readList, readScalar, written } from "./text.js";

/** Text cannot say everything, such as a tag with a comma, so an unedited value is kept. */
export const plainEditor = (shapes, value, fallback) =>
  untouchedGives(value ?? undefined, editorFor(shapes, value, fallback));

export function untouchedGives(value, { element, read }) {
  const atFirst = JSON.stringify(read());
  return { element, read: () => (JSON.stringify(read()) === atFirst ? value : read()) };
}

function editorFor(shapes, value, fallback) {
  const [list] = shapes.filter((shape) => shape.type === "array");
  const scalars = shapes.filter((shape) => shape.type !== "array");
  const [item] = list ? shapesOf(list.items) : [];
  const allText = shapes.every((shape) => shape.type === "string");
  const placeholder = written(fallback);

  if (item?.enum) return checkboxes(item.enum, value ?? []);
  if (shapes.every((shape) => shape.enum)) return menu(shapes.flatMap(namesOf), value, fallback);
  if (shapes.every((shape) => shape.type === "boolean"))
    return menu([false, true], value, fallback);
  if (item?.type === "array")
    return area(value, "A row to a line", (text) => lines(text).map(readList));
  if (item?.type === "string" && scalars.length) return area(value, "A row to a line", lines);
  if (item?.type === "string") return line(value, "Separated by commas", readWords);
  if (allText) return line(value, placeholder, (text) => text);
  const isList = (text) => list && (!scalars.length || looksLikeList(text));
  return line(value, placeholder, (text) => (isList(text) ? readList(text) : readScalar(text)));
}

const readWords = (text) =>
  text
    .split(",")
    .map((word) => word.trim())
    .filter(Boolean);

const typed = (element, parse) => ({
  element,
  read: () => (element.value.trim() ? parse(element.value) : undefined),
});

export function line(value, placeholder, parse, attributes) {
  const options = {
    value: written(value),
    placeholder,
    spellcheck: "false",
    autocapitalize: "off",
  };
  return typed(h("input", { ...options, ...attributes }), parse);
}

function area(value, placeholder, parse) {
  return typed(
    h("textarea", { rows: 4, placeholder, spellcheck: "false" }, written(value, "\n")),
    parse,
  );
}

function menu(names, value, fallback) {
  const options = [
    ...(fallback == null ? [["", "default"]] : []),
    ...names.map((name) => [String(name), String(name)]),
  ];
  return typed(select(options, String(value ?? fallback)), (text) =>
    names.find((name) => String(name) === text),
  );
}

function checkboxes(names, chosen) {
  const boxes = names.map((name) =>
    h("input", { type: "checkbox", checked: chosen.includes(name) }),
  );
  const labels = names.map((name, k) => h("label", { class: "check" }, boxes[k], name));
  const read = () =>
    boxes.some((box) => box.checked) ? names.filter((_, k) => boxes[k].checked) : undefined;
  return { element: h("div", { class: "row", role: "group" }, labels), read };
}
