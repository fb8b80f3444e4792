/** The query, with completion, and any fault shown where it is. */

import { post } from "../lib/api.js";
import { fill, h, newId } from "../lib/dom.js";
import { latestOnly, pause } from "../lib/latest.js";
import { excerpt, unitIndex } from "../lib/text.js";
import { combobox } from "../ui/combobox.js";
import { UNREMEMBERED } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { completions } from "./completion.js";

const CHECK_PAUSE = 600;
const SHOWN_AROUND_FAULT = 40;

/** @param {{run: () => void, onEdit: () => void, vocabulary: () => Promise<object>, signal: AbortSignal}} options */
export function queryBox({ run, onEdit, vocabulary, signal }) {
  const nextCheck = latestOnly(signal);
  const fault = h("div.query-fault", { id: newId(), "aria-live": "polite" });
  const box = h("textarea.query", {
    ...UNREMEMBERED,
    rows: 1,
    "aria-label": "Query",
    "aria-describedby": fault.id,
    placeholder: "pulmonary embolism AND NOT family:cancer",
  });
  const element = combobox(box, {
    signal,
    suggest: async (typing) => completions(box.value.slice(0, box.selectionStart), await vocabulary(), typing),
    choose({ from, insert }) {
      box.setRangeText(insert, from, box.selectionStart, "end");
      if (/: ?$/.test(insert)) box.dispatchEvent(new Event("input"));
      else edited();
    },
  });

  /** @param {?{message: string, position: number}} error */
  function showFault(error) {
    nextCheck();
    box.ariaInvalid = error ? "true" : null;
    if (!error) return fill(fault);
    const part = (start, end) => excerpt(box.value, { start: error.position + start, end: error.position + end });
    const [, culprit, rest] = /^(\S*)(.*)$/s.exec(part(0, SHOWN_AROUND_FAULT));
    const place = h("code", part(-SHOWN_AROUND_FAULT, 0), h("mark", culprit || " ? "), rest);
    fill(fault, icon("alert"), h("div", h("p", error.message), box.value.trim() && place));
  }

  async function edited() {
    showFault(null);
    onEdit();
    const checking = nextCheck();
    await pause(CHECK_PAUSE, checking);
    if (box.value.trim()) showFault((await post("query/check", { query: box.value }, checking)).error);
  }

  box.addEventListener("input", edited);
  box.addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.isComposing) return;
    if (event.key === "Escape") box.blur();
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    run();
  });

  return {
    element,
    fault,
    read: () => box.value,
    write(query) {
      if (query !== box.value) box.value = query;
      showFault(null);
    },
    focus: () => box.focus(),
    pointAt(error) {
      showFault(error);
      box.focus();
      box.selectionStart = box.selectionEnd = unitIndex(box.value, error.position);
    },
  };
}
