// How a class did on one assignment.

import { download, get } from "../lib/api.js";
import { chartPanel } from "../lib/chart.js";
import {
  button,
  card,
  facts,
  fill,
  h,
  heading,
  labelled,
  link,
  muted,
  row,
  select,
  table,
} from "../lib/dom.js";
import { badge, shown, words } from "../lib/format.js";
import { snippets } from "../lib/snippets.js";

const GRADEBOOKS = [
  ["format=plain", "Plain CSV"],
  ["format=canvas&match=sis_login_id", "Canvas, by SIS login ID"],
  ["format=canvas&match=sis_user_id", "Canvas, by SIS user ID"],
  ["format=canvas&match=id", "Canvas, by ID"],
  ["format=moodle", "Moodle"],
];

export async function assignmentView({ id, signal }) {
  const path = `assignments/${id}`;
  const [assignment, scores] = await Promise.all([get(path), get(`${path}/scores?wait=2`)]);
  const layout = select(GRADEBOOKS, null, { onchange: () => code.refresh() });
  const gradebook = () => ({
    title: "Get the gradebook",
    path: `${path}/gradebook?${layout.value}`,
  });
  const code = snippets(() => [
    gradebook(),
    { title: "Get the mistakes", path: `${path}/mistakes` },
  ]);
  const mistakes = chartPanel(signal);
  mistakes.draw({ path: `${path}/mistakes/plot`, query: { wait: 0 } });
  const saving = [
    labelled("Gradebook for", layout),
    row(
      button("Download gradebook", () => download(gradebook(), "gradebook.csv"), {
        class: "primary",
      }),
    ),
  ];
  return [
    heading(assignment.title, `Each student's ${assignment.spec.counts} submission counts.`),
    h(
      "div",
      { class: "with-aside" },
      card("Commonest mistakes", mistakes.element),
      card("The class", overview(assignment, scores.items), saving),
    ),
    scoresCard(assignment, scores.items),
    code.element,
  ];
}

function overview({ max_score }, students) {
  const scores = students
    .map((each) => each.score)
    .filter((score) => score !== null)
    .sort((a, b) => a - b);
  const outOf = (score) => (scores.length ? `${shown(score, 3)} of ${shown(max_score, 6)}` : "–");
  const middle = (scores.length - 1) / 2;
  return facts([
    ["Students", students.length],
    ["Not graded", students.length - scores.length],
    ["Full marks", scores.filter((score) => score >= Number(max_score.toFixed(4))).length],
    ["Mean", outOf(scores.reduce((sum, score) => sum + score, 0) / scores.length)],
    ["Median", outOf((scores[Math.floor(middle)] + scores[Math.ceil(middle)]) / 2)],
  ]);
}

function scoresCard({ max_score, spec }, students) {
  const headings = [
    "Student",
    `Score of ${shown(max_score, 6)}`,
    ...spec.questions.map((each) => each.id),
    "Mistakes",
  ];
  const line = ({ student, name, submission, status, score, questions, mistakes }) => [
    link(`#/submissions/${submission}`, name ? `${name} (${student})` : student, { class: "name" }),
    score === null
      ? badge(status)
      : row(h("meter", { value: score, max: max_score, "aria-hidden": "true" }), shown(score, 6)),
    ...spec.questions.map(({ id }) => shown(questions[id], 6)),
    h("span", { class: "name" }, mistakes.map(words).join(", ")),
  ];
  const search = h("input", { type: "search", oninput: show });
  const list = h("div");

  function show() {
    const wanted = search.value.toLowerCase();
    const matches = ({ student, name, mistakes }) =>
      [student, name, ...mistakes.map(words)].join(" ").toLowerCase().includes(wanted);
    fill(
      list,
      students.length
        ? table("Scores", headings, students.filter(matches).map(line))
        : muted("Nobody has submitted yet."),
    );
  }

  show();
  return card("Scores", labelled("Find a student or a mistake", search), list);
}
