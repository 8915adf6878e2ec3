// Exact answers for a finite environment.

import { catalog, loadCatalog } from "../form/schema.js";
import { specForm } from "../form/spec-form.js";
import { call, download } from "../lib/api.js";
import { chartPanel } from "../lib/chart.js";
import { button, card, facts, fill, h, heading, muted, row, table } from "../lib/dom.js";
import { shown } from "../lib/format.js";
import { remember, specIn } from "../lib/place.js";
import { snippets } from "../lib/snippets.js";

const EXAMPLE = {
  environment: { kind: "random_walk" },
  approximator: { kind: "aggregation", groups: 10 },
};
const MOST_STATES = 60;
const FACTS = {
  performance: "J, the value of the start",
  gradient: "∇J",
  optimal_performance: "Optimal J, seeing every state",
  gain: "Average reward",
  optimal_gain: "Optimal average reward",
  episode_length: "Mean episode length",
  best_rmsve: "Least √VE",
  td_rmsve: "√VE at the TD fixed point",
  rmsve: "√VE of the given weights",
};
const COLUMNS = {
  states: "State",
  values: "Value",
  differential_values: "Differential value",
  distribution: "μ",
  optimal_values: "Optimal value",
  optimal_policy: "Optimal action",
};

export async function analysisView({ query, signal }) {
  await loadCatalog();
  const result = h("div");
  const panel = chartPanel(signal);
  const code = snippets(() => [{ title: "Solve", path: "analyses", body: form.read() }]);

  async function onSubmit(body) {
    fill(result);
    const answer = await call({ path: "analyses", body });
    remember(signal, { spec: JSON.stringify(body) });
    panel.draw({ path: "analyses/plot", body });
    fill(
      result,
      h("div", { class: "with-aside" }, card(null, panel.element), answers(answer, body)),
    );
    result.scrollIntoView({ block: "nearest" });
  }

  const form = specForm({
    fields: catalog.analysis.fields,
    spec: specIn(query) ?? EXAMPLE,
    sections: (take) =>
      card(null, h("div", { class: "field-grid" }, take("policy", "gamma", "curve"))),
    action: "Solve",
    onSubmit,
    onChange: code.refresh,
  });
  await form.submit();
  return [
    heading("Solve exactly", "True values and best weights, worked out with no learning."),
    result,
    form.element,
    code.element,
  ];
}

function answers(answer, body) {
  const present = (titles) => Object.entries(titles).filter(([name]) => answer[name] != null);
  const marks = answer.curve?.marks.map((mark) => [
    mark.name,
    `J = ${shown(mark.performance)} at ${shown(mark.probability)}`,
  ]);
  const columns = present(COLUMNS);
  const byState = () =>
    answer.states.map((_, s) => columns.map(([name]) => shown(answer[name][s])));
  return card(
    "Answers",
    facts([
      ...(marks ?? []),
      ...present(FACTS).map(([name, title]) => [title, shown(answer[name], 6)]),
    ]),
    answer.states.length <= MOST_STATES &&
      table(
        "States",
        columns.map(([, title]) => title),
        byState(),
      ),
    answer.notes.map((note) => muted(note)),
    row(
      button("Download all as JSON", () => download({ path: "analyses", body }, "analysis.json")),
    ),
  );
}
