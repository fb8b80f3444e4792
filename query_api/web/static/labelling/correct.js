/** The dialog that corrects a mention's context, wherever the mention is shown. */

import { post } from "../lib/api.js";
import { addStylesheet, h } from "../lib/dom.js";
import { bindKeys } from "../lib/keys.js";
import { excerpt } from "../lib/text.js";
import { checkbox } from "../ui/controls.js";
import { setCorrector } from "../ui/correction.js";
import { formDialog, openDialog } from "../ui/dialog.js";
import { loadingState, notice, toast } from "../ui/states.js";
import { NOT_YET, verdictFields, wordsOf } from "./verdict.js";

const TITLE = "Correct context";
const styled = addStylesheet(import.meta.resolve("./labelling.css"));

export async function start({ session }) {
  setCorrector(session.permissions.includes("patient") ? correctMatch : null);
  await styled;
}

async function correctMatch(hit, match) {
  const words = wordsOf({ ...hit, start: match.start, end: match.end });
  // A dialog is open from the start, so that a change of patient, which closes it, drops the reply.
  const waiting = openDialog({ title: TITLE, body: loadingState() });
  const asked = post("labels/mention", { ...words, text: excerpt(hit.text, match, hit.start) }, waiting.signal);
  await correct(await asked.finally(waiting.close));
}

/** @returns {Promise<boolean | undefined>} Whether the label was changed. */
export function correct(mention) {
  const { element, axes, shortcuts } = verdictFields(mention);
  const removal = mention.label && checkbox("Remove my label instead");
  const body = h("div.stack", element, removal, notice("info", NOT_YET));
  bindKeys(body, shortcuts);

  async function submit() {
    if (removal?.querySelector("input").checked) {
      await post("labels/remove", wordsOf(mention));
      toast("Label removed.");
    } else {
      await post("labels/put", { ...wordsOf(mention), version: mention.version, axes: axes() });
      toast("Label saved. Results stay as they are until a new profile is activated.");
    }
    return true;
  }

  return formDialog({ title: TITLE, body, action: "Save label", submit });
}
