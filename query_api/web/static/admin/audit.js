/** The audit trail: who, when, what, and which patients. */

import { post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { counted, moment } from "../lib/format.js";
import { latestOnly } from "../lib/latest.js";
import { button, field, form, input } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { emptyState, load } from "../ui/states.js";
import { pager, table } from "../ui/table.js";

const PATIENTS_NAMED = 3;
const PATIENTS_AT_A_TIME = 1000;

const COLUMNS = [
  { title: "When", class: "nowrap", cell: (event) => moment(event.at) },
  {
    title: "Who",
    cell: ({ user, role, study, via, origin }) => [
      h("p", user),
      h("p.hint.nowrap", [role, study, via, origin].filter(Boolean).join(", ")),
    ],
  },
  {
    title: "Action",
    cell: ({ action, outcome }) => [
      h("p.nowrap", action),
      outcome !== "ok" && h("span.badge.bad", `Failed: ${outcome}`),
    ],
  },
  { title: "Details", class: "details", cell: (event) => Object.entries(event.details).map(detail) },
  { title: "Patients", cell: patients },
];

export function auditView(panel, signal) {
  const nextSearch = latestOnly(signal);
  const filters = {
    user: input(),
    patient_id: input(),
    action: input({ placeholder: "note, export…" }),
    text: input(),
    since: input({ type: "date" }),
    until: input({ type: "date" }),
  };
  const labels = {
    user: "User",
    patient_id: "Patient id",
    action: "Action",
    text: "In the details",
    since: "From",
    until: "To",
  };
  const results = h("div.card");

  function search() {
    const given = Object.entries(filters).map(([name, box]) => [name, condition(name, box.value.trim())]);
    draw(Object.fromEntries(given), []);
  }

  /** @param {number[]} trail The `before` of each page up to this one. */
  function draw(conditions, trail) {
    const searching = nextSearch();
    load(results, searching, async () => {
      const { events, next } = await post("admin/audit", { ...conditions, before: trail.at(-1) }, searching);
      if (!events.length)
        return emptyState(
          "search",
          "No event matches",
          "Users and patient ids must match exactly. An MRN is not a patient id.",
        );
      return [
        table("Events", COLUMNS, events),
        h(
          "div.row.padded",
          trail.length > 0 &&
            button("Newer", () => draw(conditions, trail.slice(0, -1)), { class: "small", icon: "back" }),
          next !== null && button("Older", () => draw(conditions, [...trail, next]), { class: "small push" }),
        ),
      ];
    });
  }

  const fields = Object.entries(filters).map(([name, box]) => field(labels[name], box));
  fill(panel, form("form.card.padded.filters", search, fields, h("button.button.primary", "Search")), results);
  search();
}

/** Times are shown in the reader's zone, so a day is theirs too. */
function condition(name, typed) {
  const time = { since: "00:00:00", until: "23:59:59.999" }[name];
  return (typed && time ? new Date(`${typed}T${time}`).toISOString() : typed) || undefined;
}

function detail([name, value]) {
  const parts = [value ?? []].flat().map((each) => (typeof each === "string" ? each : JSON.stringify(each)));
  return parts.join("") && h("span", h("span.muted", `${name.replaceAll("_", " ")}: `), parts.join("; "));
}

function patients(event) {
  if (event.patient_count <= PATIENTS_NAMED) return event.patient_ids.join(", ");
  return h("button.link.nowrap", { onclick: () => showPatients(event) }, counted(event.patient_count, "patient"));
}

function showPatients({ id }) {
  const region = h("div.stack");
  const nextPage = latestOnly(openDialog({ title: `Patients of event ${id}`, kind: "wide", body: region }).signal);

  function draw(offset) {
    const signal = nextPage();
    const page = { offset, limit: PATIENTS_AT_A_TIME };
    load(region, signal, async () => {
      const { patient_ids, patient_count } = await post("admin/audit/patients", { id, ...page }, signal);
      return [
        pager({ ...page, total: patient_count }, draw),
        h(
          "ul.ids",
          { tabindex: 0 },
          patient_ids.map((each) => h("li", each)),
        ),
      ];
    });
  }

  draw(0);
}
