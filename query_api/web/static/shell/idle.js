/** Clears the screen when the server's session runs out, and keeps the session alive while someone is reading. */

import { connection, get } from "../lib/api.js";
import { toast } from "../ui/states.js";

const ACTIVITY = ["keydown", "pointerdown", "pointermove", "wheel"];
const LONGEST_RENEWAL_GAP = 30_000;
const LONGEST_WARNING = 30_000;

export function watchIdle(idleSeconds, signal, onIdle) {
  const limit = 1000 * idleSeconds;
  let renewedAt = 0;
  let isWarned = false;

  // Timers stop while a computer sleeps, so the wall clock decides.
  function check() {
    const left = connection.lastContact + limit - Date.now();
    const isNear = left <= Math.min(LONGEST_WARNING, limit / 4);
    if (left <= 0) onIdle();
    else if (isNear && !isWarned) toast("The screen is about to be cleared. Press any key to keep working.", "warning");
    isWarned = isNear;
  }

  function renew() {
    check();
    const gap = Date.now() - Math.max(renewedAt, connection.lastContact);
    if (signal.aborted || gap < Math.min(LONGEST_RENEWAL_GAP, limit / 4)) return;
    renewedAt = Date.now();
    // If the server is out of reach, the clock simply runs on.
    get("session").catch(() => {});
  }

  const timer = setInterval(check, 1000);
  signal.addEventListener("abort", () => clearInterval(timer));
  document.addEventListener("visibilitychange", check, { signal });
  for (const type of ACTIVITY) addEventListener(type, renew, { signal, capture: true, passive: true });
}
