// The book's rule, with one update's numbers under its terms.

import { h, muted } from "../lib/dom.js";
import { formula, shown } from "../lib/format.js";

const GRADIENT_RULE = /^(\S) ← \S \+ α( γᵗ)? \[(.+) − ([^−]+)\] (∇[^;]+)$/;
const WHOLE_VECTOR = 4;

export function equation(rule, update, before) {
  const match = rule.match(GRADIENT_RULE);
  if (!match || !isPlainStep(update, before)) {
    const parts = rule.split("; ").map((part) => h("div", {}, formula(part)));
    const note = match && muted("This update is not that product alone: see the numbers below.");
    return [h("div", { class: "equation plain" }, parts), note];
  }
  const [, weights, discounted, target, estimate, gradient] = match;
  const indices = entriesToShow(update.gradient);
  const vector = (values) => column(values, indices);
  const group = (...terms) => h("div", { class: "terms" }, terms);
  return h(
    "div",
    { class: "equation" },
    group(
      term(weights, vector(update.weights), "result"),
      sign("←"),
      term(weights, vector(before)),
      sign("+"),
    ),
    group(
      term("α", shown(update.alpha)),
      discounted && [sign("", "×"), term("γᵗ", shown(update.discount))],
      sign("", "×"),
    ),
    group(
      sign("["),
      term(target, shown(update.target)),
      sign("−"),
      term(estimate, update.estimate < 0 ? `(${shown(update.estimate)})` : shown(update.estimate)),
      sign("]"),
    ),
    group(sign("", "×"), term(gradient, vector(update.gradient))),
  );
}

/** Not so under Adam or an importance ratio, where the terms shown would not give the result. */
function isPlainStep({ weights, gradient, alpha, discount = 1, error }, before) {
  const agrees = (w, i) =>
    Math.abs(before[i] + alpha * discount * error * gradient[i] - w) <= 1e-9 * Math.abs(w) + 1e-15;
  return gradient && weights.every(agrees);
}

function entriesToShow(gradient) {
  const all = [...gradient.keys()];
  return all.length <= WHOLE_VECTOR
    ? all
    : all.filter((i) => gradient[i] !== 0).slice(0, WHOLE_VECTOR);
}

function column(values, indices) {
  const partial = indices.length < values.length;
  const entries = indices.map((i) =>
    h("span", {}, partial && h("small", {}, `${i}: `), shown(values[i])),
  );
  return h("span", { class: "vector" }, entries, partial && h("span", {}, "⋮"));
}

const term = (symbol, value, role = "") =>
  h("div", { class: `term ${role}` }, formula(symbol), h("span", { class: "value" }, value));

const sign = (above, below = above) => term(above, below, "sign");
