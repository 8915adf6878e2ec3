// What an experiment was, and what came of it.

import { download, get } from "../lib/api.js";
import { button, card, facts, h, muted, row, table } from "../lib/dom.js";
import { counted, label, shown } from "../lib/format.js";
import { isObject } from "../lib/json.js";
import { withQuery } from "../lib/place.js";

const SHOWN_ELSEWHERE = ["name", "tags", "plot"];

export function settingsCard(spec) {
  const swept = new Set([spec.sweep ?? []].flat().flatMap(Object.keys));
  const matters = ([name, x]) =>
    x != null && x.length !== 0 && x.kind !== "uniform" && !SHOWN_ELSEWHERE.includes(name);
  function marked(value, path) {
    if (swept.has(path)) return "swept";
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([name, x]) => [name, marked(x, `${path}.${name}`)]),
    );
  }
  const text = (name, value) =>
    name === "sweep" ? [...swept].join(", ") : shown(marked(value, name));
  const given = Object.entries(spec).filter(matters);
  return card("Settings", facts(given.map(([name, value]) => [label(name), text(name, value)])));
}

const withError = (value, error) => [
  shown(value),
  error != null && h("span", { class: "muted" }, ` ± ${shown(error, 2)}`),
];

/** A diverged run leaves no mean, and one collapsed policy swamps the mean of J. */
function finalOf(metric, { mean, stderr, median } = {}) {
  const misleads = mean === null || (metric === "performance" && stderr !== null);
  return misleads && median != null ? `median ${shown(median)}` : withError(mean, stderr);
}

/** Each config's last point of every metric. */
export function finalTable(configs, nameOf = (config) => shown(config.params) || "all runs") {
  const metrics = [...new Set(configs.flatMap((config) => Object.keys(config.final)))];
  const line = (config) => [
    h("span", { class: "name" }, nameOf(config)),
    ...metrics.map((metric) => finalOf(metric, config.final[metric])),
    `${config.diverged_runs.length} of ${config.runs}`,
    config.truncated_episodes.toLocaleString("en"),
  ];
  const headings = [
    "Config",
    ...metrics.map((metric) => `Final ${metric}`),
    "Runs diverged",
    "Episodes cut off",
  ];
  return table("Final values", headings, configs.map(line));
}

export function resultsCard({ id, summary }) {
  const save = (what, format, text) =>
    button(text, () =>
      download({ path: `experiments/${id}/${what}?format=${format}` }, `${what}.${format}`),
    );
  const downloads = row(
    h("span", { class: "muted" }, "Download"),
    save("curves", "csv", "Curves CSV"),
    summary && [
      save("weights", "csv", "Weights CSV"),
      save("curves", "npz", "Curves NPZ"),
      save("weights", "npz", "Weights NPZ"),
    ],
  );
  if (!summary) return card("Results so far", downloads);
  const many = summary.configs.some((config) => config.runs > 1);
  const note = muted(
    many && "± follows a mean over runs, and gives its standard error. ",
    `${counted(summary.steps, "step")} took ${shown(summary.compute_seconds, 2)} s.`,
  );
  return card("Results", finalTable(summary.configs), note, downloads);
}

export async function comparisonCard(id, metric) {
  const comparison = await get(withQuery(`experiments/${id}/comparison`, { metric }));
  const interval = (each) =>
    each ? withError(each.value, each.high == null ? null : each.high - each.value) : "–";
  const line = (config) => [
    [
      h("span", { class: "name" }, shown(config.params)),
      config.config === comparison.best && h("span", { class: "badge succeeded" }, "best"),
    ],
    interval(config.mean),
    interval(config.difference?.mean),
  ];
  return card(
    `Which config has the ${comparison.better === "lower" ? "lowest" : "highest"} ${comparison.metric}?`,
    table(
      "Comparison",
      ["Config", "Mean over the curve", "Difference from the best"],
      comparison.configs.map(line),
    ),
    muted(
      `With ${comparison.confidence * 100}% confidence intervals. `,
      comparison.notes.join(" "),
    ),
  );
}
