// One experiment, followed until it ends.

import { loadCatalog } from "../form/schema.js";
import { call, get } from "../lib/api.js";
import { inFormat } from "../lib/chart.js";
import { button, fill, h, heading, link, notice, row } from "../lib/dom.js";
import { badge, moment } from "../lib/format.js";
import { go, withSpec } from "../lib/place.js";
import { snippets } from "../lib/snippets.js";
import { experimentCharts } from "./experiment-charts.js";
import { comparisonCard, resultsCard, settingsCard } from "./experiment-summary.js";
import { tagLinks, titleOf } from "./experiments.js";
import { traceOf } from "./trace.js";

const POLL_SECONDS = 0.5;
const RETRY_MILLISECONDS = 2000;

const isUnfinished = ({ status }) => status === "queued" || status === "running";
const mayPass = ({ status }) => status === 0 || status === 429 || status >= 500;

export async function experimentView({ id, query, signal }) {
  const path = `experiments/${id}`;
  let [experiment] = await Promise.all([get(path), loadCatalog()]);
  const { spec } = experiment;
  const [trouble, results, comparison] = [1, 2, 3].map(() => h("div"));
  const status = h("span", { role: "status" });
  const bar = h("progress", { "aria-label": "Progress" });
  const percent = h("span");
  const cancel = button("Cancel", () => call({ path: `${path}/cancel`, method: "POST" }));
  const progress = h("div", { class: "row progress" }, bar, percent, cancel);
  const charts = experimentCharts(id, query, signal, () => {
    code.refresh();
    compare();
  });
  const code = snippets(() => [
    { title: "Run it again", path: "experiments?wait=60", body: spec },
    { title: "Get its curves", path: `${path}/curves` },
    { title: "Get this chart", ...inFormat(charts.source(), "svg") },
  ]);

  async function compare() {
    const { metric } = charts.source().query;
    const comparable = metric && experiment.summary?.configs.length > 1;
    fill(comparison, comparable && (await comparisonCard(id, metric).catch(notice)));
  }

  function showStatus() {
    if (status.textContent !== experiment.status) fill(status, badge(experiment.status));
    progress.hidden = !isUnfinished(experiment);
    bar.value = experiment.progress;
    fill(percent, `${Math.floor(100 * experiment.progress)}%`);
    fill(trouble, experiment.error && notice({ message: experiment.error }));
    fill(results, !isUnfinished(experiment) && resultsCard(experiment));
  }

  async function follow() {
    let drawnAt;
    while (!signal.aborted) {
      try {
        const stage = `${experiment.status} ${experiment.progress}`;
        if (stage !== drawnAt) await charts.refresh();
        drawnAt = stage;
        if (!isUnfinished(experiment)) return compare();
        experiment = await get(`${path}?wait=${POLL_SECONDS}`);
        showStatus();
      } catch (problem) {
        fill(trouble, notice(problem));
        if (!mayPass(problem)) return;
        await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
      }
    }
  }

  async function remove() {
    if (!confirm(`Delete “${titleOf(experiment)}” and its results?`)) return;
    await call({ path, method: "DELETE" });
    go("#/experiments");
  }

  showStatus();
  follow();
  const actions = [
    link(withSpec("#/new", spec), "Change and rerun", { class: "button" }),
    link(traceOf(spec), "Step through", { class: "button" }),
    button("Delete", remove, { class: "danger" }),
  ];
  return [
    heading(titleOf(experiment), null, actions),
    row(status, h("span", { class: "muted" }, moment(experiment.created_at)), tagLinks(spec.tags)),
    progress,
    trouble,
    h(
      "div",
      { class: "with-aside" },
      h("div", { class: "stack" }, charts.element, results, comparison),
      settingsCard(spec),
    ),
    code.element,
  ];
}
