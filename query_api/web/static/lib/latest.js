/**
 * A source of abort signals of which only the newest is live, so that a reply to an earlier request is never drawn.
 * @param {AbortSignal} [parent] Ends them all.
 * @returns {() => AbortSignal}
 */
export function latestOnly(parent) {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return parent ? AbortSignal.any([parent, controller.signal]) : controller.signal;
  };
}

/** Resolves after a while, unless aborted: a debounce, when the signal comes from `latestOnly`. */
export function pause(milliseconds, signal) {
  return new Promise((resolve, reject) => {
    setTimeout(() => (signal.aborted ? reject(signal.reason) : resolve()), milliseconds);
  });
}

export function isAbort(error) {
  return error?.name === "AbortError";
}
