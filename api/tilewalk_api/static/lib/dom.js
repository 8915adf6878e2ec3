// Making elements. Strings become text nodes, so nobody's text is ever read as HTML.

export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isShown));
  return element;
}

const isShown = (value) => value != null && value !== false;

let ids = 0;
export const newId = () => `id-${++ids}`;

export const link = (href, text, attributes) => h("a", { href, ...attributes }, text);

export const row = (...children) => h("div", { class: "row" }, children);

export const muted = (...children) => h("p", { class: "muted" }, children);

export const notice = (error) => h("p", { class: "notice", role: "alert" }, error.message);

export const card = (title, ...children) =>
  h("section", { class: "card" }, title && h("h2", {}, title), children);

export const disclosure = (title, ...children) =>
  h("details", { class: "card" }, h("summary", {}, title), h("div", { class: "stack" }, children));

export const labelled = (text, control) =>
  h("label", { class: "labelled" }, h("span", {}, text), control);

export function heading(title, lead, ...actions) {
  const words = h("div", {}, h("h1", {}, title), lead && muted(lead));
  return h("header", { class: "heading" }, words, row(actions));
}

/** Ignores clicks while its action is under way, and shows a failure beside itself. */
export function button(text, action, attributes) {
  let failure;
  async function onclick() {
    if (element.ariaBusy) return;
    failure?.remove();
    try {
      const pending = action();
      if (!(pending instanceof Promise)) return;
      element.ariaBusy = true;
      await pending;
    } catch (error) {
      element.after((failure = notice(error)));
    } finally {
      element.ariaBusy = null;
    }
  }
  const element = h("button", { type: "button", onclick, ...attributes }, text);
  return element;
}

/** `options` are pairs of a value and its text. */
export function select(options, chosen, attributes) {
  const option = ([value, text]) => h("option", { value, selected: value === chosen }, text);
  return h("select", attributes, options.map(option));
}

/** A row is a list of cells' contents, or a finished `tr`. */
export function table(label, headings, rows) {
  const line = (cells) =>
    Array.isArray(cells)
      ? h(
          "tr",
          {},
          cells.map((x) => h("td", {}, x)),
        )
      : cells;
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      headings.map((x) => h("th", { scope: "col" }, x)),
    ),
  );
  const whole = h("table", { "aria-label": label }, head, h("tbody", {}, rows.map(line)));
  return h("div", { class: "scroll" }, whole);
}

/** Pairs of a name and a value. */
export const facts = (pairs) =>
  h(
    "dl",
    { class: "facts" },
    pairs.map(([name, x]) => h("div", {}, h("dt", {}, name), h("dd", {}, x))),
  );
