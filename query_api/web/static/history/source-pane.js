/** Beside the evidence: the list of the patient's notes, or one of them. */

import { fill, h } from "../lib/dom.js";
import { day } from "../lib/format.js";
import { latestOnly } from "../lib/latest.js";
import { button } from "../ui/controls.js";
import { showNote } from "../ui/note-viewer.js";
import { noteTitle } from "../ui/sentence.js";
import { table } from "../ui/table.js";

const NOTES_AT_A_TIME = 200;

/** @param {AbortSignal} signal @param {() => void} onDismiss Gives the focus back to the evidence. */
export function sourcePane(patient, signal, onDismiss) {
  const nextNote = latestOnly(signal);
  const element = h("section.card.note-viewer.source-pane", { "aria-label": "Source" });
  let list = noteList(NOTES_AT_A_TIME);
  let isFollowing = false;

  function noteList(count) {
    const columns = [
      { title: "Date", class: "nowrap", cell: (note) => day(note.date) },
      { title: "Note", cell: (note) => h("button.link", { onclick: () => show(note) }, noteTitle(note)) },
      { title: "Id", class: "hint", cell: (note) => note.note_id },
    ];
    const showMore = () => fill(element, (list = noteList(count + NOTES_AT_A_TIME)));
    return [
      h("header", h("h2", "All notes"), h("span.hint", "Latest first")),
      table("Notes", columns, patient.notes.slice(0, count)),
      patient.notes.length > count && button("Show older notes", showMore, { class: "quiet" }),
    ];
  }

  /** @param {import("../ui/note-viewer.js").Place} place */
  function show(place) {
    isFollowing = true;
    element.classList.add("open");
    const closing = button("Close", dismiss, { class: "quiet small", key: "Escape" });
    showNote(element, { ...place, patient_id: patient.patient_id }, nextNote(), closing);
  }

  function close() {
    nextNote();
    isFollowing = false;
    element.classList.remove("open");
    fill(element, list);
  }

  function dismiss() {
    close();
    onDismiss();
  }

  close();
  return { element, show, close, dismiss, follow: (hit) => isFollowing && show(hit) };
}
