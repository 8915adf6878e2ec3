// Switching between an experiment's charts.

import { get } from "../lib/api.js";
import { chartPanel } from "../lib/chart.js";
import { button, card, fill, h, labelled, select } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { remember } from "../lib/place.js";

/** `refresh` draws what the experiment has by now. `onChoice` hears of each chart picked. */
export function experimentCharts(id, query, signal, onChoice) {
  const wanted = { chart: query.get("chart"), metric: query.get("metric") };
  const panel = chartPanel(signal);
  const tabs = h("div", { class: "tabs", role: "group", "aria-label": "Charts" });
  const metrics = h("div");
  let charts = [];

  function source() {
    const ready = charts.filter((each) => each.ready);
    const chosen = ready.find((each) => each.chart === wanted.chart) ?? ready[0];
    const metric = chosen?.metrics.includes(wanted.metric) ? wanted.metric : chosen?.metrics[0];
    return { path: `experiments/${id}/plot`, query: { chart: chosen?.chart, metric } };
  }

  function choose(change) {
    remember(signal, Object.assign(wanted, change));
    onChoice();
    return draw();
  }

  function draw() {
    const { chart, metric } = source().query;
    charts.forEach((each, k) => (tabs.children[k].ariaPressed = each.chart === chart));
    metrics.hidden = !metric;
    if (metric) metrics.querySelector("select").value = metric;
    element.hidden = !chart;
    return chart && panel.draw(source());
  }

  async function refresh() {
    const { items } = await get(`experiments/${id}/charts`);
    // Controls that are made anew would lose the focus.
    if (JSON.stringify(items) !== JSON.stringify(charts)) {
      charts = items;
      const tab = ({ chart, description, ready }) =>
        button(words(chart), () => void choose({ chart }), {
          title: description,
          disabled: !ready,
        });
      const names = [...new Set(items.flatMap((each) => each.metrics))].map((name) => [name, name]);
      fill(tabs, items.map(tab));
      fill(
        metrics,
        labelled(
          "Metric",
          select(names, null, { onchange: ({ target }) => choose({ metric: target.value }) }),
        ),
      );
    }
    await draw();
  }

  const element = card(null, h("div", { class: "row toolbar" }, tabs, metrics), panel.element);
  return { element, refresh, source };
}
