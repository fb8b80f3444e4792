/** Suggestions under a text box. None is chosen unless the user picks it, so Enter always takes what was typed. */

import { fill, h, newId } from "../lib/dom.js";
import { isAbort, latestOnly, pause } from "../lib/latest.js";

const TYPING_PAUSE = 120;

/** @typedef {{label: string, detail?: string}} Option */

/**
 * @template {Option} T
 * @param {HTMLInputElement | HTMLTextAreaElement} box
 * @param {{suggest: (signal: AbortSignal) => Promise<T[]>, choose: (option: T) => void, signal?: AbortSignal}} behaviour
 */
export function combobox(box, { suggest, choose, signal }) {
  const nextSignal = latestOnly(signal);
  const list = h("ul.options", { id: newId(), role: "listbox", "aria-label": "Suggestions" });
  const isOneLine = box.tagName === "INPUT";
  let options = [];
  let active = -1;

  function show(found) {
    options = found;
    fill(list, options.map(optionRow));
    list.hidden = options.length === 0;
    if (isOneLine) box.ariaExpanded = String(!list.hidden);
    activate(-1);
  }

  function optionRow(option) {
    return h(
      "li",
      { id: newId(), role: "option", onclick: () => pick(option) },
      h("span", option.label),
      option.detail && h("span.hint.nowrap", option.detail),
    );
  }

  function activate(index) {
    active = index;
    [...list.children].forEach((row, n) => (row.ariaSelected = String(n === active)));
    if (active < 0) box.removeAttribute("aria-activedescendant");
    else box.setAttribute("aria-activedescendant", list.children[active].id);
  }

  function close() {
    nextSignal();
    show([]);
  }

  function pick(option) {
    close();
    choose(option);
  }

  async function refresh() {
    const typing = nextSignal();
    activate(-1);
    try {
      await pause(TYPING_PAUSE, typing);
      const found = await suggest(typing);
      if (!typing.aborted) show(found);
    } catch (error) {
      if (!isAbort(error)) show([]);
    }
  }

  function onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && options.length)
      activate((Math.max(active, step > 0 ? -1 : 0) + step + options.length) % options.length);
    else if (["Enter", "Tab"].includes(event.key) && active >= 0) pick(options[active]);
    else if (event.key === "Escape" && options.length) close();
    else return event.key === "Enter" && close();
    event.preventDefault();
  }

  if (isOneLine) box.setAttribute("role", "combobox");
  box.setAttribute("aria-autocomplete", "list");
  box.setAttribute("aria-controls", list.id);
  box.addEventListener("input", refresh);
  box.addEventListener("keydown", onKey);
  box.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault());
  show([]);
  return h("div.combobox", box, list);
}
