// The form for an experiment.

import { catalog, loadCatalog } from "../form/schema.js";
import { specForm } from "../form/spec-form.js";
import { sweepEditor } from "../form/sweep.js";
import { call } from "../lib/api.js";
import { card, h, heading, muted } from "../lib/dom.js";
import { go, remember, specIn } from "../lib/place.js";
import { snippets } from "../lib/snippets.js";

const EXAMPLE = {
  environment: { kind: "random_walk" },
  approximator: { kind: "aggregation", groups: 10 },
  algorithm: { kind: "td", alpha: 0.01 },
  episodes: 1000,
  runs: 10,
};

export async function newExperimentView({ query, signal }) {
  await loadCatalog();
  const spec = specIn(query) ?? EXAMPLE;
  const code = snippets(() => [
    { title: "Run it", path: "experiments?wait=60", body: form.read() },
  ]);
  const form = specForm({
    fields: catalog.experiment.fields,
    spec,
    custom: { sweep: sweepEditor(spec.sweep) },
    sections: (take) => [
      card(
        "Runs",
        h("div", { class: "field-grid" }, take("episodes", "steps", "runs", "name", "tags")),
      ),
      card(
        "Sweep",
        muted("Try several values of a setting. They replace the one given above."),
        take("sweep"),
      ),
    ],
    action: "Run",
    onSubmit: async (body) => go(`#/experiments/${(await call({ path: "experiments", body })).id}`),
    onChange(changed) {
      remember(signal, { spec: JSON.stringify(changed) });
      code.refresh();
    },
  });
  return [
    heading("New experiment", "A field left blank takes its default."),
    form.element,
    code.element,
  ];
}
