// The `episodes` of a trace: how many to sample, or episodes entered step by step.

import { fill, h, labelled, newId, select } from "../lib/dom.js";
import { field } from "../form/field.js";
import { line } from "../form/plain.js";
import { repeat } from "../form/repeat.js";
import { readScalar, readState } from "../form/text.js";

const SOURCES = [
  ["sampled", "Sampled"],
  ["entered", "Entered by hand"],
];
const BLANK = { states: [undefined], rewards: [] };

/** `environment()` gives the catalog's entry for the environment that is chosen now. */
export function episodesEditor(episodes, environment) {
  const isList = Array.isArray(episodes);
  const source = select(SOURCES, isList ? "entered" : "sampled", { onchange: show });
  const actions = h("datalist", { id: newId() });
  const offer = () =>
    fill(
      actions,
      environment().actions.map((value) => h("option", { value })),
    );
  const inputs = {
    state: (value) => line(value, "", (text) => readState(text, environment())),
    action: (value) => line(value, "", readScalar, { list: actions.id, onfocus: offer }),
    reward: (value) => line(value, "", readScalar),
  };
  const count = line(isList ? undefined : episodes, "1", readScalar);
  const entered = repeat("episode", isList ? episodes : [BLANK], (each = BLANK) =>
    episodeEditor(each, inputs),
  );
  const body = h("div", { "data-name": "episodes" });

  function show() {
    fill(body, source.value === "sampled" ? labelled("How many", count.element) : entered.element);
  }

  show();
  const element = h("div", { class: "episodes" }, labelled("Episodes are", source), body, actions);
  return { element, read: () => (source.value === "sampled" ? count : entered).read() };
}

function episodeEditor(episode, inputs) {
  const given = episode.states.map((state, t) => [state, episode.actions?.[t], episode.rewards[t]]);
  const steps = repeat("step", given, (step = []) => stepEditor(step, inputs), { numbered: false });
  const lastState = inputs.state(episode.last_state);
  const lastAction = inputs.action(episode.last_action);
  const terminated = h("input", { type: "checkbox", checked: episode.terminated !== false });
  const ending = h(
    "div",
    { class: "field-grid" },
    field("last_state", "Last state", "Where it was cut off.", lastState.element),
    field("last_action", "Last action", "What Sarsa would do there.", lastAction.element),
  );

  function refresh() {
    ending.hidden = terminated.checked;
    steps.element.querySelectorAll(".step").forEach((step, t) => {
      for (const cell of step.children) cell.dataset.name = `${cell.dataset.column}.${t}`;
    });
  }

  function read() {
    const [states, actions, rewards] = [0, 1, 2].map((k) =>
      steps.read().map((step) => step[k] ?? null),
    );
    const cut = !terminated.checked && {
      terminated: false,
      last_state: lastState.read(),
      last_action: lastAction.read(),
    };
    return {
      states,
      ...(actions.some((action) => action !== null) && { actions }),
      rewards,
      ...cut,
    };
  }

  refresh();
  const ends = h(
    "label",
    { class: "check" },
    terminated,
    "The last step reaches the terminal state",
  );
  return {
    element: h("div", { class: "stack episode", onchange: refresh }, steps.element, ends, ending),
    read,
  };
}

function stepEditor([state, action, reward], inputs) {
  const editors = [inputs.state(state), inputs.action(action), inputs.reward(reward)];
  const cells = ["State", "Action", "Reward"].map((title, k) =>
    h("div", { "data-column": `${title.toLowerCase()}s` }, labelled(title, editors[k].element)),
  );
  return {
    element: h("div", { class: "step" }, cells),
    read: () => editors.map((each) => each.read()),
  };
}
