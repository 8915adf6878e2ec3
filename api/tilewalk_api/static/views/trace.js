// Stepping through an algorithm.

import { catalog, environmentIn, loadCatalog } from "../form/schema.js";
import { specForm } from "../form/spec-form.js";
import { call } from "../lib/api.js";
import { card, fill, h, heading, link, muted, row } from "../lib/dom.js";
import { pick } from "../lib/json.js";
import { remember, specIn, withSpec } from "../lib/place.js";
import { snippets } from "../lib/snippets.js";
import { episodesEditor } from "../trace/episodes-editor.js";
import { stepper } from "../trace/stepper.js";

const METHOD = ["environment", "approximator", "algorithm", "gamma", "policy", "max_steps", "seed"];
const FIRST_STEPS = 100;
const MOST_EDITED_STEPS = 300;
const EXAMPLE = {
  environment: { kind: "short_corridor" },
  approximator: { kind: "aggregation", groups: 1 },
  algorithm: { kind: "reinforce", alpha: 0.1 },
  episodes: [{ states: [0, 1, 2], actions: ["right", "left", "right"], rewards: [-1, -1, -1] }],
};

/** The address that steps through the first episode of an experiment's method. */
export const traceOf = (experimentSpec) => withSpec("#/trace", pick(experimentSpec, METHOD));

const isTooLong = ({ errors }) => errors?.some(({ message }) => message.includes("'trace_"));

/** What to know, and to do next, about sampled episodes. */
function afterSampling(body, { episodes }) {
  const steps = episodes.reduce((sum, each) => sum + each.states.length, 0);
  const cut = episodes.find((each) => !each.terminated);
  return [
    cut && muted(`Cut off after ${cut.states.length} steps. Max steps is under More settings.`),
    steps <= MOST_EDITED_STEPS &&
      row(link(withSpec("#/trace", { ...body, episodes }), "Edit these episodes by hand")),
  ].filter(Boolean);
}

export async function traceView({ query, signal }) {
  await loadCatalog();
  const spec = specIn(query) ?? EXAMPLE;
  const result = h("div", { class: "stack" });
  const code = snippets(() => [{ title: "Trace", path: "traces", body: form.read() }]);
  let start = query.get("update") ?? 1;
  let refusal;

  async function onSubmit(body) {
    fill(result);
    const trace = await call({ path: "traces", body }).catch((problem) => {
      throw (refusal = problem);
    });
    const onMove = (update) => remember(signal, { spec: JSON.stringify(body), update });
    const steps = stepper(trace, start, onMove);
    if (!Array.isArray(body.episodes)) steps.append(...afterSampling(body, trace));
    fill(result, steps);
    start = 1;
    steps.focus();
  }

  const form = specForm({
    fields: { ...pick(catalog.experiment.fields, METHOD), episodes: {} },
    spec,
    custom: { episodes: episodesEditor(spec.episodes, () => environmentIn(form)) },
    sections: (take) => card("Episodes", take("episodes")),
    action: "Step through",
    onSubmit,
    onChange: code.refresh,
  });
  await form.submit();
  // Whoever comes from an experiment should see the start of a long episode, not a refusal.
  const canShorten = !spec.episodes && (spec.max_steps ?? Infinity) > FIRST_STEPS;
  if (refusal && isTooLong(refusal) && canShorten) {
    query.set("spec", JSON.stringify({ ...spec, max_steps: FIRST_STEPS }));
    return traceView({ query, signal });
  }
  const lead =
    "Every update, with the book's rule beside its numbers. Change the method or the episode below.";
  return [heading("Step through an algorithm", lead), result, form.element, code.element];
}
