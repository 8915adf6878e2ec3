// Stepping through an algorithm.

import { catalog, environmentEntry, environmentIn, loadCatalog } from "../form/schema.js";
import { specForm } from "../form/spec-form.js";
import { call } from "../lib/api.js";
import { card, fill, h, heading, link, row } from "../lib/dom.js";
import { pick } from "../lib/json.js";
import { remember, specIn, withSpec } from "../lib/place.js";
import { snippets } from "../lib/snippets.js";
import { episodesEditor } from "../trace/episodes-editor.js";
import { stepper } from "../trace/stepper.js";

const METHOD = ["environment", "approximator", "algorithm", "gamma", "policy", "max_steps", "seed"];
const FIRST_STEPS = 100;
const EXAMPLE = {
  environment: { kind: "short_corridor" },
  approximator: { kind: "aggregation", groups: 1 },
  algorithm: { kind: "reinforce", alpha: 0.1 },
  episodes: [{ states: [0, 1, 2], actions: ["right", "left", "right"], rewards: [-1, -1, -1] }],
};

/** The address that steps through the first episode of an experiment's method. */
export function traceOf(experimentSpec) {
  const method = pick(experimentSpec, METHOD);
  // A first episode of Mountain Car has too many steps, each of too many weights, to trace whole.
  if (environmentEntry(method.environment)?.finite === false)
    method.max_steps = Math.min(method.max_steps ?? Infinity, FIRST_STEPS);
  return withSpec("#/trace", method);
}

export async function traceView({ query, signal }) {
  await loadCatalog();
  const spec = specIn(query) ?? EXAMPLE;
  const result = h("div", { class: "stack" });
  const code = snippets(() => [{ title: "Trace", path: "traces", body: form.read() }]);
  let start = query.get("update") ?? 1;

  async function onSubmit(body) {
    fill(result);
    const trace = await call({ path: "traces", body });
    const onMove = (update) => remember(signal, { spec: JSON.stringify(body), update });
    const steps = stepper(trace, start, onMove);
    if (!Array.isArray(body.episodes))
      steps.append(
        row(
          link(
            withSpec("#/trace", { ...body, episodes: trace.episodes }),
            "Edit these episodes by hand",
          ),
        ),
      );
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
  const lead =
    "Every update, with the book's rule beside its numbers. Change the method or the episode below.";
  return [heading("Step through an algorithm", lead), result, form.element, code.element];
}
