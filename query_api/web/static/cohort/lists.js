import { get, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted, number } from "../lib/format.js";
import { latestOnly } from "../lib/latest.js";
import { button, card, checkbox, facts, field, iconButton, select, UNREMEMBERED } from "../ui/controls.js";
import { formDialog } from "../ui/dialog.js";
import { emptyState, load, notice } from "../ui/states.js";
import { table } from "../ui/table.js";
import { askExport, askName } from "./keeping.js";
import { name as listName } from "./query-text.js";

const OPERATIONS = { intersection: "On both lists", union: "On either list", difference: "On the first list only" };

/** @param {(query: string) => void} run */
export function listsView(panel, signal, run) {
  const queryOf = ({ name }) => `list:${listName(name)}`;

  async function paste() {
    const ids = h("textarea", { ...UNREMEMBERED, rows: 8, required: true });
    const skip = checkbox("Leave out ids that no patient has");
    const values = () => ({
      ids: ids.value.split(/[\n\t,;]/).filter((id) => id.trim()),
      skip_unknown: skip.control.checked,
    });
    const fields = [field("Patient ids or MRNs", ids, "One on each line, or separated by commas."), skip];
    const list = await askName({ title: "New patient list", path: "lists/from-ids", fields, values });
    if (list)
      draw(
        list.unknown.length > 0 &&
          notice("warning", `${counted(list.unknown.length, "unknown id")} left out: item ${list.unknown.join(", ")}.`),
      );
  }

  async function combine(lists) {
    const names = Object.fromEntries(lists.map(({ name }) => [name, name]));
    const [first, second, operation] = [select(names), select(names, { value: lists[1].name }), select(OPERATIONS)];
    const pair = () => ({ first: first.value, second: second.value });
    const overlap = h("div");
    const nextComparison = latestOnly(signal);

    function compare() {
      const comparing = nextComparison();
      load(overlap, comparing, async () => {
        const { only_first, both, only_second } = await post("lists/compare", pair(), comparing);
        return facts(
          [
            ["First only", only_first],
            ["Both", both],
            ["Second only", only_second],
          ].map(([title, ids]) => [title, number(ids.length)]),
        );
      });
    }

    compare();
    const fields = [
      h("div.stack", { onchange: compare }, field("First list", first), field("Second list", second)),
      overlap,
      field("Keep those", operation),
    ];
    const values = () => ({ ...pair(), operation: operation.value });
    if (await askName({ title: "Compare and combine", path: "lists/combine", fields, values })) draw();
  }

  async function remove({ name }) {
    const body = h("p", "Queries that use it will stop working. This cannot be undone.");
    const submit = () => post("lists/delete", { name });
    if (await formDialog({ title: `Delete ${name}?`, body, action: "Delete", danger: true, submit })) draw();
  }

  const columns = [
    { title: "Name", cell: (list) => h("button.link", { onclick: () => run(queryOf(list)) }, list.name) },
    { title: "In a query", cell: (list) => h("code", queryOf(list)) },
    { title: "Patients", class: "numeric", cell: (list) => number(list.patient_count) },
    {
      title: "Actions",
      class: "actions",
      cell: (list) => [
        iconButton("download", `Export ${list.name}`, () => askExport({ query: queryOf(list) })),
        iconButton("trash", `Delete ${list.name}`, () => remove(list)),
      ],
    },
  ];

  function draw(message) {
    load(panel, signal, async () => {
      const { lists } = await get("lists", signal);
      const actions = [
        lists.length > 1 && button("Compare and combine", () => combine(lists), { class: "small" }),
        button("New list from ids", paste, { class: "small", icon: "plus" }),
      ];
      const none = emptyState("list", "No patient lists", "Save a cohort as a list, or paste ids from elsewhere.");
      return [message, card("Patient lists", actions, lists.length ? table("Lists", columns, lists) : none)];
    });
  }

  draw();
}
