// A labelled place in a form. The `data-name`s from the form down to it spell its dotted path.

import { fill, h, newId, notice } from "../lib/dom.js";
import { prose } from "../lib/format.js";

const CONTROLS = "input, select, textarea";

export function field(name, title, description, content) {
  const hint = description && h("p", { class: "hint", id: newId() }, prose(description));
  const caption = h("label", { id: newId() }, title);
  const element = h("div", { class: "field", "data-name": name }, caption, content, hint);
  if (content.role === "group") {
    content.setAttribute("aria-labelledby", caption.id);
  } else {
    const control = element.querySelector(CONTROLS);
    caption.htmlFor = control.id = newId();
    if (hint) control.setAttribute("aria-describedby", hint.id);
  }
  return element;
}

/** Every named element of a form, by its path. */
export function placesIn(form) {
  const pathOf = (element) => {
    const parent = element.parentElement.closest("[data-name]");
    return (parent ? `${pathOf(parent)}.` : "") + element.dataset.name;
  };
  return new Map([...form.querySelectorAll("[data-name]")].map((each) => [pathOf(each), each]));
}

export function clearErrors(form) {
  for (const error of form.querySelectorAll(".field-error, .notice")) error.remove();
  for (const control of form.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
}

/** Each message goes beside the nearest field to its path; what has no field goes in `rest`. */
export function showErrors(form, problem, rest) {
  const places = placesIn(form);
  const homeless = problem.errors?.length ? [] : [problem];
  for (const { field: path, message } of problem.errors ?? []) {
    const steps = path.split(".");
    const beyond = [];
    while (steps.length && !places.has(steps.join("."))) beyond.unshift(steps.pop());
    const text = beyond.length ? `${beyond.join(".")}: ${message}` : message;
    if (steps.length) mark(places.get(steps.join(".")), text);
    else homeless.push({ message: path ? text : message });
  }
  fill(rest, homeless.map(notice));
  form.querySelector("[aria-invalid]")?.focus();
}

function mark(place, text) {
  const error = h("p", { class: "field-error", role: "alert", id: newId() }, text);
  const control = [...place.querySelectorAll(CONTROLS)].find((each) => !each.hidden);
  if (control) {
    control.ariaInvalid = true;
    control.setAttribute("aria-errormessage", error.id);
  }
  if (control && control.type !== "checkbox") (control.closest("label") ?? control).after(error);
  else place.append(error);
  for (let folded = place; (folded = folded.parentElement.closest("details"));) folded.open = true;
}
