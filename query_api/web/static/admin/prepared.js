/** The site's prepared searches, which clinicians pick on the patient history page. */

import { get, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { button, card, field, iconButton, input, UNREMEMBERED } from "../ui/controls.js";
import { formDialog } from "../ui/dialog.js";
import { emptyState, load } from "../ui/states.js";
import { table } from "../ui/table.js";

export function preparedView(panel, signal) {
  /** The server replaces them all, so each change starts from what it holds at that moment. */
  async function change(edit) {
    const { searches } = await get("prepared");
    await post("admin/prepared", { searches: edit(searches) });
    draw();
  }

  function askSearch(search) {
    const name = input({ required: true, value: search?.name });
    const lines = h("textarea", { ...UNREMEMBERED, rows: 12, required: true, value: search?.diagnoses.join("\n") });
    const typed = () => ({
      name: name.value,
      diagnoses: lines.value
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean),
    });
    const edit = (searches) => {
      const place = searches.findIndex((each) => each.name === search?.name);
      return place < 0 ? [...searches, typed()] : searches.with(place, typed());
    };
    formDialog({
      title: search ? `Edit ${search.name}` : "Add a prepared search",
      body: [
        field("Name", name),
        field("Diagnoses and findings", lines, "One on each line. Each is searched on its own."),
      ],
      action: "Save",
      submit: () => change(edit),
    });
  }

  function askDelete({ name }) {
    const submit = () => change((searches) => searches.filter((each) => each.name !== name));
    formDialog({
      title: `Delete ${name}?`,
      body: h("p", "Clinicians will no longer be offered it."),
      action: "Delete",
      danger: true,
      submit,
    });
  }

  const columns = [
    { title: "Name", class: "nowrap", cell: ({ name }) => h("strong", name) },
    { title: "Searches for", cell: ({ diagnoses }) => diagnoses.join("; ") },
    {
      title: "Actions",
      class: "actions",
      cell: (search) => [
        iconButton("edit", `Edit ${search.name}`, () => askSearch(search)),
        iconButton("trash", `Delete ${search.name}`, () => askDelete(search)),
      ],
    },
  ];

  function draw() {
    load(panel, signal, async () => {
      const { searches } = await get("prepared", signal);
      const none = emptyState(
        "search",
        "No prepared searches",
        "One click on a prepared search asks about several diagnoses.",
      );
      const adding = button("Add a search", () => askSearch(), { class: "small", icon: "plus" });
      return card("Prepared searches", adding, searches.length ? table("Prepared searches", columns, searches) : none);
    });
  }

  draw();
}
