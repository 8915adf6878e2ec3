// One submission, with the feedback on each question.

import { get } from "../lib/api.js";
import { card, h, heading, link, muted, notice, row } from "../lib/dom.js";
import { badge, moment, shown, words } from "../lib/format.js";

const outOf = ({ score, max_score }) => `${shown(score, 6)} of ${max_score}`;

export async function submissionView({ id }) {
  const submission = await get(`submissions/${id}?wait=2`);
  const { student, name, status, error } = submission;
  const back = link(`#/assignments/${submission.assignment}`, "The whole class", {
    class: "button",
  });
  return [
    heading(
      name ? `${name} (${student})` : student,
      `Submitted ${moment(submission.created_at)}`,
      back,
    ),
    row(status === "succeeded" ? h("strong", {}, `Score: ${outOf(submission)}`) : badge(status)),
    error && notice({ message: error }),
    submission.notes.map((note) => muted(note)),
    submission.questions.map(questionCard),
  ];
}

function questionCard(question) {
  const { id, title, status, mistakes, feedback } = question;
  return card(
    [title ?? id, " ", h("small", {}, outOf(question))],
    row(
      status && badge(status),
      mistakes.map((name) => h("span", { class: "tag" }, words(name))),
    ),
    h("p", { class: "feedback" }, feedback),
  );
}
