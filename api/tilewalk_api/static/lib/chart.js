// Showing a chart that the service defines.

import { call, download } from "./api.js";
import { button, fill, h, muted, notice, row } from "./dom.js";
import { isObject } from "./json.js";
import { withQuery } from "./place.js";

// With `ast` Vega interprets expressions, which the content-security policy forbids it to compile.
const OPTIONS = { ast: true, actions: false, renderer: "svg", defaultStyle: false };
const NARROW = matchMedia("(max-width: 36rem)");

/** The same chart with its panels in one column and its legends below. */
function stacked(spec) {
  function reflow(name, value) {
    if (name === "legend" && value) return { ...value, orient: "bottom", direction: "vertical" };
    if (!isObject(value) || !(value.concat || value.hconcat)) return value;
    const { hconcat, ...view } = value;
    return { concat: hconcat, ...view, columns: 1 };
  }
  return JSON.parse(JSON.stringify(spec, reflow));
}

/** `source` is `{ path, query, body }` of a route that draws. */
export const inFormat = ({ path, query, body }, format) => ({
  path: withQuery(path, { ...query, format }),
  body,
});

/** `onPick` gets the datum of a mark that is clicked. */
export function chartPanel(signal, onPick) {
  const paper = h("div", { class: "chart" }, muted("Drawing…"));
  const save = (format) => () => download(inFormat(latest, format), `chart.${format}`);
  const saving = row(button("Save PNG", save("png")), button("Save SVG", save("svg")));
  let latest, drawn;
  saving.hidden = true;
  signal.addEventListener("abort", () => drawn?.finalize());

  async function draw(source) {
    // Redrawing the same chart as its curves grow should not dim it.
    paper.ariaBusy = JSON.stringify(source) !== JSON.stringify(latest);
    latest = source;
    const holder = h("div");
    try {
      const [vega, spec] = await Promise.all([
        import("../vega.js"),
        call(inFormat(source, "vega-lite")),
      ]);
      const next = await vega.default(holder, NARROW.matches ? stacked(spec) : spec, OPTIONS);
      if (source !== latest || signal.aborted) return next.finalize();
      next.view.addEventListener("click", (_event, item) => item?.datum && onPick?.(item.datum));
      drawn?.finalize();
      drawn = next;
      fill(paper, holder);
      saving.hidden = false;
    } catch (error) {
      if (source !== latest) return;
      fill(paper, notice(error));
      saving.hidden = true;
    }
    paper.ariaBusy = false;
  }
  return { element: h("figure", {}, paper, saving), draw };
}
