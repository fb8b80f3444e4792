import { fill, h, newId } from "../lib/dom.js";
import { latestOnly } from "../lib/latest.js";

/**
 * Tabs whose panel is drawn afresh each time it is chosen.
 * @param {string} label
 * @param {Record<string, (panel: HTMLElement, signal: AbortSignal) => void>} views By title. The signal aborts on leaving.
 * @param {AbortSignal} signal
 */
export function tabs(label, views, signal) {
  const titles = Object.keys(views);
  const nextSignal = latestOnly(signal);
  const holder = h("div.tab-panel", { role: "tabpanel", id: newId() });
  const buttons = titles.map((title) =>
    h(
      "button",
      { type: "button", role: "tab", id: newId(), "aria-controls": holder.id, onclick: () => show(title) },
      title,
    ),
  );

  function show(title) {
    const chosen = buttons[titles.indexOf(title)];
    for (const each of buttons) {
      each.ariaSelected = String(each === chosen);
      each.tabIndex = each === chosen ? 0 : -1;
    }
    const panel = h("div.stack");
    fill(holder, panel).setAttribute("aria-labelledby", chosen.id);
    views[title](panel, nextSignal());
  }

  function onkeydown(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const next = buttons.at((buttons.indexOf(event.target) + step) % buttons.length);
    next.focus();
    next.click();
  }

  show(titles[0]);
  return {
    element: h("div", h("div.tabs", { role: "tablist", "aria-label": label, onkeydown }, buttons), holder),
    show,
  };
}
