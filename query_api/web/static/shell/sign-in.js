import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { isAbort } from "../lib/latest.js";
import { button, field, form, input } from "../ui/controls.js";
import { notice } from "../ui/states.js";
import { brand } from "./brand.js";

/** @param {{reason: string, isLaunch: boolean, signIn: (token?: string) => Promise<void>}} options */
export function signInView({ reason, isLaunch, signIn }) {
  const message = h(
    "div.stack",
    reason && notice("info", reason),
    isLaunch && notice("info", "Sign in to open the patient."),
  );
  const token = input({ type: "password", required: true });
  const singleSignOn = h("div.stack");
  const attempt = (given) =>
    signIn(given).catch((error) => isAbort(error) || fill(message, notice("error", error.message)));

  get("session/methods").then(
    ({ sso }) =>
      sso &&
      fill(
        singleSignOn,
        button("Continue with single sign-on", () => attempt()),
      ),
    () => {},
  );

  return h(
    "main",
    h(
      "div.card.doorway",
      brand(),
      h("h1", "Sign in"),
      form(
        "form.stack",
        () => attempt(token.value.trim()),
        message,
        singleSignOn,
        field("Access token", token, "Your administrator issues it. On your own computer, chartsift serve prints one."),
        h("button.button.primary", "Sign in"),
      ),
      h("p.hint", "Every search, note view and export is recorded under your name."),
    ),
  );
}
