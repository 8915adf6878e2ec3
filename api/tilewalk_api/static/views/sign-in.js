// Asking for a key, and showing whose it is.

import { clearErrors, field, showErrors } from "../form/field.js";
import { call, forgetKey, storeKey, storedKey } from "../lib/api.js";
import { button, fill, h, muted, row } from "../lib/dom.js";

const KEY_SHAPE = /^[!-~]+$/;

export function showCaller(caller) {
  for (const anchor of document.querySelectorAll("[data-roles]")) {
    anchor.hidden = !anchor.dataset.roles.split(" ").includes(caller?.role);
  }
  function signOut() {
    forgetKey();
    location.reload();
  }
  const who = caller &&
    storedKey() && [
      h("span", {}, `${caller.name} · ${caller.role}`),
      button("Sign out", signOut, { class: "quiet" }),
    ];
  fill(document.querySelector("#caller"), who);
}

export function signInView() {
  showCaller(null);
  // With no `name`, the key could not reach an address even if the form were sent the plain way.
  const input = h("input", {
    type: "password",
    autocomplete: "current-password",
    required: true,
    autofocus: true,
  });
  const lasting = h("input", { type: "checkbox" });
  const unplaced = h("div");

  async function onsubmit(event) {
    event.preventDefault();
    clearErrors(form);
    const key = input.value.trim();
    try {
      if (!KEY_SHAPE.test(key)) throw { status: 401 };
      await call({ path: "me", key });
      storeKey(key, lasting.checked);
      location.reload();
    } catch (problem) {
      const refused = { errors: [{ field: "key", message: "This key is unknown or revoked." }] };
      showErrors(form, problem.status === 401 ? refused : problem, unplaced);
    }
  }

  const form = h(
    "form",
    { class: "card sign-in", onsubmit },
    h("h1", {}, "Sign in"),
    muted("This service needs a key. Whoever runs it can make you one."),
    field("key", "Key", null, input),
    h("label", { class: "check" }, lasting, "Remember it on this device"),
    unplaced,
    row(h("button", { class: "primary" }, "Sign in")),
  );
  return form;
}
