import { h } from "../lib/dom.js";
import { activeShortcuts, singleKeys } from "../lib/keys.js";
import { checkbox, keycap } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";

export function showShortcuts() {
  const rows = activeShortcuts().map(({ keys, label }) => h("div", h("dt", label), h("dd", keys.map(keycap))));
  const onchange = (event) => singleKeys.set(event.target.checked ? "on" : "off");
  openDialog({
    title: "Keyboard shortcuts",
    kind: "wide",
    body: h(
      "div.stack",
      h("dl.shortcuts", rows),
      checkbox("Use letter and number keys as shortcuts", { checked: singleKeys.get() === "on", onchange }),
      h(
        "p.hint",
        "Turn them off if you dictate, or if they clash with a screen reader. Every action also has a button.",
      ),
    ),
  });
}
