// An instructor's assignments.

import { get } from "../lib/api.js";
import { card, heading, link, muted, table } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { withQuery } from "../lib/place.js";

export async function assignmentsView({ query }) {
  const { items, next } = await get(withQuery("assignments", { cursor: query.get("cursor") }));
  const line = ({ id, title, created_at }) => [
    link(`#/assignments/${id}`, title, { class: "name" }),
    moment(created_at),
  ];
  const none = muted(
    "There is no assignment yet. Make one with ",
    link("docs#/grading", "POST /assignments"),
    ".",
  );
  return [
    heading("Grades", "Pick an assignment to see its scores and its commonest mistakes."),
    card(
      null,
      items.length ? table("Assignments", ["Assignment", "Created"], items.map(line)) : none,
      next && link(withQuery("#/assignments", { cursor: next }), "Older assignments"),
    ),
  ];
}
