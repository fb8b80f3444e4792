/** Named users, their roles and their tokens. */

import { get, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, capitalized, moment } from "../lib/format.js";
import { copy } from "../ui/clipboard.js";
import { button, card, checkbox, field, input, select } from "../ui/controls.js";
import { formDialog, openDialog } from "../ui/dialog.js";
import { emptyState, load, notice } from "../ui/states.js";
import { table } from "../ui/table.js";

const ROLES = {
  clinician: "Clinician: one patient at a time",
  researcher: "Researcher: cohorts, review and export",
  admin: "Admin: everything",
  monitor: "Monitor: metrics only",
};
const USUAL_TOKEN_DAYS = 90;

export function usersView(panel, signal) {
  const redrawing = (action) => async () => (await action()) && draw();

  function tokenRow(user, token) {
    const hasExpired = token.expires_at && Date.parse(token.expires_at) < Date.now();
    const details = [
      token.last_used_at ? `used ${ago(token.last_used_at)}` : "never used",
      token.expires_at && `${hasExpired ? "expired" : "expires"} ${moment(token.expires_at)}`,
    ];
    const name = token.label || token.id;
    return h(
      "li.row",
      name,
      h("span.hint", details.filter(Boolean).join(", ")),
      button(
        "Revoke",
        redrawing(() => askRevoke(user, token)),
        { class: "quiet small", "aria-label": `Revoke ${name}` },
      ),
    );
  }

  const columns = [
    {
      title: "Name",
      cell: (user) => h("div.row", h("strong", user.name), user.disabled && h("span.badge.bad", "Disabled")),
    },
    { title: "Role", cell: (user) => capitalized(user.role) },
    { title: "Confined to", cell: (user) => user.study },
    {
      title: "Tokens",
      cell: (user) =>
        user.tokens.length
          ? h(
              "ul",
              user.tokens.map((token) => tokenRow(user, token)),
            )
          : h("span.muted", "None"),
    },
    {
      title: "Actions",
      class: "actions",
      cell: (user) => [
        button(
          "Issue a token",
          redrawing(() => askToken(user)),
          { class: "small" },
        ),
        button(
          "Edit",
          redrawing(() => askUser(user)),
          { class: "small" },
        ),
      ],
    },
  ];

  function draw() {
    load(panel, signal, async () => {
      const { users } = await get("admin/users", signal);
      const none = emptyState(
        "people",
        "No named users",
        "Add one for each person, so that the audit trail says who did what.",
      );
      const adding = button("Add a user", redrawing(askUser), { class: "small", icon: "plus" });
      return card("Users", adding, users.length ? table("Users", columns, users) : none);
    });
  }

  draw();
}

/** @param {object} [user] None, for a new one. */
async function askUser(user) {
  const { lists } = await get("lists");
  const studies = [...lists.map(({ name }) => name), user?.study].filter(Boolean);
  const name = input({ required: true });
  const role = select(ROLES, { value: user?.role ?? "clinician" });
  const study = select(
    { "": "All patients", ...Object.fromEntries(studies.map((each) => [each, each])) },
    { value: user?.study ?? "" },
  );
  const disabled = checkbox("Disabled: cannot sign in or use a token", { checked: user?.disabled });
  const access = () => ({ role: role.value, study: study.value || null });
  return formDialog({
    title: user ? `Edit ${user.name}` : "Add a user",
    body: [
      !user && field("Name", name, "With single sign-on, the name that the proxy sends."),
      field("Role", role),
      field("Confined to", study, "A patient list. The user sees no one else, in counts, notes or exports."),
      user && disabled,
    ],
    action: "Save",
    submit: () =>
      user
        ? post("admin/users/change", { name: user.name, ...access(), disabled: disabled.control.checked })
        : post("admin/users/add", { name: name.value.trim(), ...access() }),
  });
}

async function askToken(user) {
  const label = input({ placeholder: "Reading room" });
  const days = input({ type: "number", min: 1, value: USUAL_TOKEN_DAYS });
  const issued = await formDialog({
    title: `Issue a token for ${user.name}`,
    body: [
      field("Label", label),
      field("Days until it expires", days, "Leave it empty for a token that lasts until it is revoked."),
    ],
    action: "Issue",
    submit: () =>
      post("admin/tokens/issue", {
        name: user.name,
        label: label.value.trim(),
        days: days.value ? days.valueAsNumber : null,
      }),
  });
  if (issued) showToken(issued);
  return issued;
}

function showToken({ user, token }) {
  openDialog({
    title: `Token for ${user}`,
    body: h(
      "div.stack",
      notice("warning", "It is shown only this once."),
      field("Token", input({ readonly: true, value: token, onfocus: (event) => event.target.select() })),
      h(
        "footer",
        button("Copy", () => copy(token, "Token copied"), { icon: "copy", class: "primary" }),
      ),
    ),
  });
}

function askRevoke(user, token) {
  return formDialog({
    title: `Revoke this token of ${user.name}?`,
    body: h("p", "It stops working at once, and so do the sessions begun with it."),
    action: "Revoke",
    danger: true,
    submit: () => post("admin/tokens/revoke", { id: token.id }),
  });
}
