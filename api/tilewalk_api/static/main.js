// The router: shows the view that the address names.

import { Problem, get } from "./lib/api.js";
import { h, heading, link, notice } from "./lib/dom.js";
import { here } from "./lib/place.js";
import { analysisView } from "./views/analysis.js";
import { assignmentView } from "./views/assignment.js";
import { assignmentsView } from "./views/assignments.js";
import { compareView } from "./views/compare.js";
import { experimentView } from "./views/experiment.js";
import { experimentsView } from "./views/experiments.js";
import { newExperimentView } from "./views/new-experiment.js";
import { presetsView } from "./views/presets.js";
import { showCaller, signInView } from "./views/sign-in.js";
import { submissionView } from "./views/submission.js";
import { tilesView } from "./views/tiles.js";
import { traceView } from "./views/trace.js";

// A pattern, the section that it belongs to, and its view. A view gets the `id` that the pattern
// captures, the `query`, and a `signal` that aborts when the reader leaves.
const ROUTES = [
  [/^\/$/, "#/", presetsView],
  [/^\/new$/, "#/experiments", newExperimentView],
  [/^\/experiments$/, "#/experiments", experimentsView],
  [/^\/experiments\/(\w+)$/, "#/experiments", experimentView],
  [/^\/compare$/, "#/experiments", compareView],
  [/^\/trace$/, "#/trace", traceView],
  [/^\/tiles$/, "#/tiles", tilesView],
  [/^\/analysis$/, "#/analysis", analysisView],
  [/^\/assignments$/, "#/assignments", assignmentsView],
  [/^\/assignments\/(\w+)$/, "#/assignments", assignmentView],
  [/^\/submissions\/(\w+)$/, "#/assignments", submissionView],
];

const main = document.querySelector("main");
let visit;

async function show() {
  const first = !visit;
  visit?.abort();
  const { signal } = (visit = new AbortController());
  const { path, query } = here();
  const [pattern, section, view] = ROUTES.find(([each]) => each.test(path)) ?? [];
  for (const anchor of document.querySelectorAll(".masthead nav a")) {
    anchor.ariaCurrent = anchor.getAttribute("href") === section ? "page" : null;
  }
  main.ariaBusy = main.inert = true;
  let content;
  try {
    showCaller(await get("me"));
    if (!view) throw new Error("There is no such page.");
    content = await view({ id: path.match(pattern)[1], query, signal });
  } catch (error) {
    content = error instanceof Problem && error.status === 401 ? signInView() : failure(error);
  }
  if (signal.aborted) return;
  main.replaceChildren(h("div", { class: "stack" }, content));
  main.ariaBusy = main.inert = false;
  document.title = `${main.querySelector("h1").textContent} · Tilewalk`;
  const start = main.querySelector("[autofocus]") ?? (first ? null : main);
  start?.focus({ preventScroll: true });
  scrollTo(0, 0);
}

function failure(error) {
  return [
    heading("This cannot be shown"),
    notice(error),
    h("p", {}, link("#/", "Go to the figures")),
  ];
}

addEventListener("hashchange", show);
show();
