// Moving through a trace, update by update.

import { button, card, fill, h, muted, notice, row } from "../lib/dom.js";
import { shown } from "../lib/format.js";
import { equation } from "./equation.js";
import { episodeStrip, quantities, weightTables } from "./update.js";

/** Updates count from 1 here. `onMove` gets the number of the one shown. */
export function stepper(trace, start, onMove) {
  const { updates } = trace;
  if (!updates.length) return card(null, muted("These episodes make no update."));
  const slider = h("input", {
    type: "range",
    min: 1,
    max: updates.length,
    value: start,
    "aria-label": "Update",
    oninput: show,
  });
  const move = (by) => () => {
    slider.stepUp(by);
    show();
  };
  const previous = button("← Previous", move(-1));
  const next = button("Next →", move(1), { class: "primary" });
  const position = h("h2", { "aria-live": "polite" });
  const body = h("div", { class: "stack" });

  function show() {
    const number = slider.valueAsNumber;
    const update = updates[number - 1];
    const before = (name) => updates[number - 2]?.[name] ?? trace[`initial_${name}`];
    previous.ariaDisabled = number === 1;
    next.ariaDisabled = number === updates.length;
    const where = ` episode ${update.episode}, t = ${update.t}, γ = ${shown(trace.gamma)}`;
    fill(position, `Update ${number} of ${updates.length}`, h("small", {}, where));
    fill(
      body,
      update.state !== null && episodeStrip(trace.episodes[update.episode], update.t),
      equation(trace.rule, update, before("weights")),
      quantities(update),
      h("div", { class: "columns" }, weightTables(update, before)),
    );
  }

  function onkeydown(event) {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by && event.target !== slider && !event.altKey && !event.metaKey) move(by)();
  }

  // Not on every frame of a drag: browsers limit how often the address may change.
  const settle = () => onMove(slider.valueAsNumber);
  const events = { onkeydown, onkeyup: settle, onclick: settle, onchange: settle };

  show();
  settle();
  const overflow =
    trace.diverged && notice({ message: "A number overflowed, which ends the trace." });
  const top = h("div", { class: "heading" }, position, row(previous, slider, next));
  return h(
    "section",
    { class: "card stepper", tabindex: -1, autofocus: true, ...events },
    top,
    overflow,
    body,
  );
}
