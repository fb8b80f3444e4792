import { fill } from "../lib/dom.js";
import { preference } from "../lib/preferences.js";
import { iconButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";

const theme = preference("theme", "system");

function isDark() {
  return theme.get() === "system" ? matchMedia("(prefers-color-scheme: dark)").matches : theme.get() === "dark";
}

export function themeButton() {
  const picture = () => (isDark() ? "sun" : "moon");
  const element = iconButton(picture(), "Switch between light and dark", () => {
    theme.set(isDark() ? "light" : "dark");
    document.documentElement.dataset.theme = theme.get();
    fill(element, icon(picture()));
  });
  return element;
}
