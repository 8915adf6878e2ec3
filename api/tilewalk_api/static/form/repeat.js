// An editor for a list that can grow and shrink.

import { button, h } from "../lib/dom.js";

/** `make(value)` gives an item's editor. Items are named by position unless `numbered` is off. */
export function repeat(noun, values, make, { numbered = true } = {}) {
  const editors = [];
  const items = h("div", { class: "items" });
  const adder = button(`Add ${noun}`, () => {
    add().querySelector("input, select, textarea")?.focus();
    changed();
  });

  function add(value) {
    const editor = make(value);
    function remove() {
      editors.splice(editors.indexOf(editor), 1);
      item.remove();
      adder.focus();
      changed();
    }
    const remover = button("×", remove, { class: "quiet remove", "aria-label": `Remove ${noun}` });
    const item = h("div", { class: "item" }, editor.element, remover);
    editors.push(editor);
    return items.appendChild(item);
  }

  function renumber() {
    if (numbered) [...items.children].forEach((item, k) => (item.dataset.name = k));
  }

  function changed() {
    renumber();
    items.dispatchEvent(new Event("change", { bubbles: true }));
  }

  for (const value of values) add(value);
  renumber();
  const element = h("div", { class: "repeat", role: "group" }, items, adder);
  return { element, read: () => editors.map((editor) => editor.read()) };
}
