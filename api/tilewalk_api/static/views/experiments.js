// The list of experiments.

import { get } from "../lib/api.js";
import {
  button,
  card,
  fill,
  h,
  heading,
  labelled,
  link,
  muted,
  notice,
  row,
  select,
  table,
} from "../lib/dom.js";
import { badge, moment } from "../lib/format.js";
import { go, remember, withQuery } from "../lib/place.js";
import { snippets } from "../lib/snippets.js";

const STATUSES = ["queued", "running", "succeeded", "failed", "cancelled"];

export const titleOf = (experiment) =>
  experiment.name?.trim() || `Experiment ${experiment.id.slice(0, 6)}`;

export const tagLinks = (tags) =>
  tags.map((tag) => link(withQuery("#/experiments", { tag }), tag, { class: "tag" }));

export async function experimentsView({ query, signal }) {
  const controls = {
    name: h("input", { type: "search", value: query.get("name") }),
    tag: h("input", { type: "search", value: query.get("tag") }),
    status: select([["", "any"], ...STATUSES.map((each) => [each, each])], query.get("status")),
  };
  const filters = () =>
    Object.fromEntries(Object.entries(controls).map(([name, each]) => [name, each.value]));
  const code = snippets(() => [{ title: "List them", path: withQuery("experiments", filters()) }]);
  const chosen = new Set();
  const list = h("div", { class: "stack" });
  let latest;

  async function load(earlier = [], cursor) {
    const asked = (latest = get(withQuery("experiments", { ...filters(), cursor })));
    const page = await asked.catch((error) => ({ error }));
    if (asked !== latest) return;
    if (page.error) return fill(list, notice(page.error));
    const items = [...earlier, ...page.items];
    const none = Object.values(filters()).some(Boolean)
      ? "No experiment matches."
      : ["Nothing has been run yet. Start with ", link("#/", "a figure"), "."];
    fill(
      list,
      items.length
        ? table("Experiments", ["Compare", "Name", "Status", "Tags", "Created"], items.map(line))
        : muted(none),
      page.next && row(button("Show older", () => load(items, page.next))),
    );
  }

  function line(experiment) {
    const { id, status, tags, created_at } = experiment;
    const onchange = () => chosen.delete(id) || chosen.add(id);
    const box = h("input", {
      type: "checkbox",
      checked: chosen.has(id),
      onchange,
      "aria-label": `Compare ${titleOf(experiment)}`,
    });
    return [
      box,
      link(`#/experiments/${id}`, titleOf(experiment), { class: "name" }),
      badge(status),
      row(tagLinks(tags)),
      moment(created_at),
    ];
  }

  function compare() {
    if (chosen.size < 2) throw new Error("Tick at least two experiments.");
    go(withQuery("#/compare", { id: [...chosen] }));
  }

  function oninput() {
    remember(signal, filters());
    code.refresh();
    load();
  }

  await load();
  const search = h(
    "div",
    { class: "row filters", role: "search", oninput },
    labelled("Name contains", controls.name),
    labelled("Tag", controls.tag),
    labelled("Status", controls.status),
    button("Compare ticked", compare),
  );
  return [
    heading("Experiments", null, link("#/new", "New experiment", { class: "button primary" })),
    card(null, search, list),
    code.element,
  ];
}
