import { toast } from "./states.js";

export async function copy(text, confirmation) {
  try {
    await navigator.clipboard.writeText(text);
    toast(confirmation);
  } catch {
    toast("Not copied: the browser did not allow it. The clipboard still holds what it held before.", "error");
  }
}
