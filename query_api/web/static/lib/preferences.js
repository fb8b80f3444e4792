/** The only use of browser storage: how the pages look and behave, never what they show. */

export function preference(name, initial) {
  const key = `chartsift.${name}`;
  return {
    get: () => localStorage.getItem(key) ?? initial,
    set: (value) => localStorage.setItem(key, value),
  };
}
