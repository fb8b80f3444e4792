/** The API counts code points; JavaScript strings count UTF-16 units. All conversion between them is here. */

/** @typedef {{start: number, end: number}} Range Offsets into a note, in code points. */

/** @param {string} text @param {Range} range @param {number} origin The offset at which `text` starts. */
export function excerpt(text, range, origin = 0) {
  return [...text].slice(Math.max(0, range.start - origin), Math.max(0, range.end - origin)).join("");
}

export function codePointCount(text) {
  return [...text].length;
}

/** The string index of a code point. */
export function unitIndex(text, codePoint) {
  return excerpt(text, { start: 0, end: codePoint }).length;
}

/**
 * Cut text at every edge of the ranges, which may overlap or reach outside it.
 * @template {Range} R
 * @param {string} text @param {R[]} ranges @param {number} origin The offset at which `text` starts.
 * @returns {{text: string, within: R[]}[]}
 */
export function segments(text, ranges, origin = 0) {
  const letters = [...text];
  const inside = ranges
    .flatMap((range) => [range.start - origin, range.end - origin])
    .filter((edge) => edge > 0 && edge < letters.length);
  const edges = [...new Set([0, ...inside, letters.length])].sort((a, b) => a - b);
  return edges.slice(1).map((end, n) => ({
    text: letters.slice(edges[n], end).join(""),
    within: ranges.filter((range) => range.start - origin <= edges[n] && end <= range.end - origin),
  }));
}

export function oneLine(text) {
  return text.replace(/\s+/g, " ").trim();
}
