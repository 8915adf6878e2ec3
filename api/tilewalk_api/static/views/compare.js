// Several experiments side by side.

import { get } from "../lib/api.js";
import { chartPanel, inFormat } from "../lib/chart.js";
import { card, h, heading, labelled, link, muted, select, table } from "../lib/dom.js";
import { shown } from "../lib/format.js";
import { isObject } from "../lib/json.js";
import { remember } from "../lib/place.js";
import { snippets } from "../lib/snippets.js";
import { finalTable } from "./experiment-summary.js";
import { titleOf } from "./experiments.js";

export async function compareView({ query, signal }) {
  const ids = query.getAll("id").map(encodeURIComponent);
  if (!ids.length) throw new Error("This link names no experiment.");
  const experiments = await Promise.all(ids.map((id) => get(`experiments/${id}`)));
  const [first, ...others] = await Promise.all(ids.map(metricsOf));
  const shared = first.filter((name) => others.every((names) => names.includes(name)));
  const metric = select(
    shared.map((name) => [name, name]),
    query.get("metric"),
    { onchange: draw },
  );
  const source = () => ({ path: "plot", query: { experiment: ids, metric: metric.value } });
  const panel = chartPanel(signal);
  const code = snippets(() => [{ title: "Get this chart", ...inFormat(source(), "svg") }]);

  function draw() {
    remember(signal, { id: ids, metric: metric.value });
    code.refresh();
    panel.draw(source());
  }

  if (shared.length) draw();
  const curves = shared.length
    ? [h("div", { class: "row toolbar" }, labelled("Metric", metric)), panel.element]
    : muted("They record no metric in common.");
  const configs = experiments.flatMap(
    (each) => each.summary?.configs.map((config) => ({ ...config, title: titleOf(each) })) ?? [],
  );
  const nameOf = ({ title, params }) => [title, shown(params)].filter(Boolean).join(": ");
  return [
    heading("Experiments compared"),
    card(null, curves),
    card("Where their settings differ", differences(experiments)),
    configs.length > 0 && card("Results", finalTable(configs, nameOf)),
    code.element,
  ];
}

async function metricsOf(id) {
  const { items } = await get(`experiments/${id}/charts`);
  return items.find((each) => each.chart === "curves")?.metrics ?? [];
}

function flattened(value, path) {
  if (!isObject(value)) return [[path, value]];
  return Object.entries(value).flatMap(([name, inner]) =>
    flattened(inner, path ? `${path}.${name}` : name),
  );
}

function differences(experiments) {
  const settings = experiments.map(({ spec: { name, tags, ...spec } }) => new Map(flattened(spec)));
  const paths = new Set(settings.flatMap((each) => [...each.keys()]));
  const differs = (path) =>
    new Set(settings.map((each) => JSON.stringify(each.get(path) ?? null))).size > 1;
  const rows = [...paths]
    .filter(differs)
    .map((path) => [
      h("code", {}, path),
      ...settings.map((each) => (each.get(path) === null ? "default" : shown(each.get(path), 8))),
    ]);
  const titles = experiments.map((each) => link(`#/experiments/${each.id}`, titleOf(each)));
  return rows.length ? table("Differences", ["Setting", ...titles], rows) : muted("Nowhere.");
}
