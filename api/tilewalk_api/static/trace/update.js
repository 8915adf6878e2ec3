// The numbers of one update: where in the episode it is, its quantities, and what it changes.

import { facts, h, muted, table } from "../lib/dom.js";
import { counted, formula, shown, words } from "../lib/format.js";

const NEARBY_STEPS = 4;
const MOST_WEIGHTS = 16;
const WEIGHT_SETS = ["", "critic_"];
const COLUMNS = ["gradient", "trace"];
const SHOWN_ELSEWHERE = /^(episode|t|eligibility|(critic_)?(weights|gradient|trace))$/;
const SYMBOLS = {
  state: "Sₜ",
  action: "Aₜ",
  reward: "Rₜ₊₁",
  return: "Gₜ",
  discount: "γᵗ",
  alpha: "α",
  beta: "β",
  ratio: "ρₜ",
  probabilities: "π(· | Sₜ)",
};

export function episodeStrip({ states, actions, rewards, terminated, last_state }, now) {
  const first = Math.max(0, Math.min(now - NEARBY_STEPS / 2, states.length - NEARBY_STEPS - 1));
  const times = [...states.keys()].slice(first, first + NEARBY_STEPS + 1);
  const node = (text) => h("span", { class: "state" }, text);
  const step = (t) =>
    h(
      "li",
      { "aria-current": t === now && "step" },
      node(shown(states[t], 3)),
      h(
        "span",
        { class: "move" },
        h("span", {}, actions ? shown(actions[t]) : " "),
        h("span", {}, shown(rewards[t])),
      ),
    );
  const rest = states.length - times.at(-1) - 1;
  const end = rest
    ? `${counted(rest, "more step")}`
    : node(terminated === false ? `${shown(last_state, 3)}, cut off` : "end");
  const start = first > 0 && h("li", {}, counted(first, "earlier step"));
  return h(
    "ol",
    { class: "strip", "aria-label": "The episode" },
    start,
    times.map(step),
    h("li", {}, end),
  );
}

export function quantities(update) {
  const entries = Object.entries(update).filter(
    ([name, value]) => value !== null && !SHOWN_ELSEWHERE.test(name),
  );
  const title = (name) => [words(name), name in SYMBOLS && [" ", formula(SYMBOLS[name])]];
  return facts(entries.map(([name, value]) => [title(name), shown(value, 6)]));
}

/** `before(name)` gives a set of weights as it stood. */
export function weightTables(update, before) {
  const sets = WEIGHT_SETS.filter((prefix) => update[`${prefix}weights`]);
  return sets.map((prefix) => weightTable(update, prefix, before(`${prefix}weights`)));
}

function weightTable(update, prefix, before) {
  const title = words(`${prefix}weights`);
  const after = update[`${prefix}weights`];
  const columns = COLUMNS.filter((name) => update[prefix + name]);
  const matters = (i) =>
    after.length <= MOST_WEIGHTS / 2 || after[i] !== before[i] || update[`${prefix}gradient`]?.[i];
  const indices = [...after.keys()].filter(matters).slice(0, MOST_WEIGHTS);
  const numbers = (i) => [
    i,
    before[i],
    ...columns.map((name) => update[prefix + name][i]),
    after[i] === null ? null : after[i] - before[i],
    after[i],
  ];
  const rows = indices.map((i) => numbers(i).map((x) => shown(x, 6)));
  const changed = after.filter((w, i) => w !== before[i]).length;
  return h(
    "section",
    {},
    h("h3", {}, title),
    table(title, ["Index", "Before", ...columns.map(words), "Change", "After"], rows),
    indices.length < after.length &&
      muted(`${changed} of ${counted(after.length, "weight")} changed; showing ${indices.length}.`),
  );
}
