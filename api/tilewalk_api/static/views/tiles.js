// Picking a state to see its tiles, or whatever other features it has.

import { field } from "../form/field.js";
import { line } from "../form/plain.js";
import { catalog, environmentIn, loadCatalog } from "../form/schema.js";
import { specForm } from "../form/spec-form.js";
import { readState, written } from "../form/text.js";
import { call } from "../lib/api.js";
import { chartPanel } from "../lib/chart.js";
import { card, fill, h, heading, muted, table } from "../lib/dom.js";
import { counted, shown } from "../lib/format.js";
import { pick } from "../lib/json.js";
import { remember, specIn } from "../lib/place.js";
import { snippets } from "../lib/snippets.js";

const MOST_FEATURES = 64;
const EXAMPLE = {
  environment: { kind: "mountain_car" },
  approximator: { kind: "tiles", tilings: 4, tiles: 4 },
  states: [[-0.5, 0.01]],
};

export async function tilesView({ query, signal }) {
  await loadCatalog();
  const spec = specIn(query) ?? EXAMPLE;
  const state = line(spec.states?.[0], "", (text) => readState(text, environmentIn(form)));
  const states = {
    element: field(
      "states.0",
      "State",
      "Type a state and press Enter, or click the picture.",
      state.element,
    ),
    read: () => (state.read() === undefined ? [] : [state.read()]),
  };
  const active = h("div", { class: "stack", "aria-live": "polite" });
  const code = snippets(() => [
    { title: "List the features", path: "features", body: form.read() },
  ]);
  const panel = chartPanel(signal, (datum) => {
    if (datum.state === undefined) return;
    state.element.value = written(
      [datum.state].flat().map((x) => (Number.isInteger(x) ? x : Number(x.toPrecision(4)))),
    );
    form.submit();
  });
  let { kind } = spec.environment;

  async function onSubmit(body) {
    const features = await call({ path: "features", body });
    remember(signal, { spec: JSON.stringify(body) });
    code.refresh();
    fill(
      active,
      features.states.map((each) => activeFeatures(each, features.size)),
    );
    panel.draw({ path: "features/plot", body });
  }

  function onChange({ environment }) {
    if (environment.kind !== kind) state.element.value = "";
    kind = environment.kind;
    form.submit();
  }

  const form = specForm({
    fields: { ...pick(catalog.experiment.fields, ["environment", "approximator"]), states: {} },
    spec,
    custom: { states },
    above: (take) =>
      h(
        "div",
        { class: "with-aside" },
        card(null, panel.element),
        card(null, take("states"), active),
      ),
    action: "Show",
    onSubmit,
    onChange,
  });
  await form.submit();
  return [
    heading("See a state's tiles", "Click a point to see which features it turns on."),
    form.element,
    code.element,
  ];
}

function activeFeatures({ indices, values }, size) {
  const rows = indices.slice(0, MOST_FEATURES).map((index, k) => [index, shown(values[k])]);
  const cut = rows.length < indices.length ? `; showing ${rows.length}` : "";
  return [
    muted(`${indices.length} of ${counted(size, "feature")} active${cut}.`),
    table("Active features", ["Feature", "Value"], rows),
  ];
}
