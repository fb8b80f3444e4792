/** The verdicts on a saved query, and the precision that its random sample gives. */

import { post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { number, percent } from "../lib/format.js";
import { field, input, UNREMEMBERED } from "../ui/controls.js";
import { formDialog } from "../ui/dialog.js";

export const VERDICTS = {
  include: { label: "Include", key: "i", icon: "check" },
  exclude: { label: "Exclude", key: "e", icon: "close" },
  unsure: { label: "Unsure", key: "u", icon: "question" },
};
const NO_SAMPLE_YET = "bad_request";

/** @param {string} name @param {string[]} cohort Its patients now. @param {AbortSignal} signal */
export async function openReview(name, cohort, signal) {
  const fetchSample = () => post("reviews/sample", { name }, signal);
  const [{ reviews }, drawn] = await Promise.all([
    post("reviews", { name }, signal),
    fetchSample().catch((error) => (error.code === NO_SAMPLE_YET ? null : Promise.reject(error))),
  ]);
  const verdicts = new Map(reviews.map((review) => [review.patient_id, review]));
  const progress = h("div.review-progress");
  let sample = drawn;

  function drawProgress() {
    const given = cohort.map((id) => verdicts.get(id)?.verdict).filter(Boolean);
    const tally = Object.keys(VERDICTS).map(
      (verdict) => `${number(given.filter((each) => each === verdict).length)} ${verdict}`,
    );
    fill(
      progress,
      h("progress", { max: cohort.length || 1, value: given.length, "aria-label": "Reviewed" }),
      h("span", h("strong", `${number(given.length)} of ${number(cohort.length)} reviewed`), `: ${tally.join(", ")}`),
      sample && h("span.push", sampleText(sample)),
    );
  }

  // A verdict outlives the view: it is saved even if the reviewer runs another query at once.
  async function mark(patient_id, verdict, comment = verdicts.get(patient_id)?.comment) {
    verdicts.set(patient_id, await post("reviews/mark", { name, patient_id, verdict, comment }));
    if (sample?.patient_ids.includes(patient_id)) sample = await fetchSample();
    drawProgress();
  }

  function askComment(patientId) {
    const { verdict = "unsure", comment = "" } = verdicts.get(patientId) ?? {};
    const text = h("textarea", { ...UNREMEMBERED, rows: 3, value: comment });
    return formDialog({
      title: `Comment on ${patientId}`,
      body: field("Comment", text, `It is saved with the verdict “${VERDICTS[verdict].label}”.`),
      action: "Save",
      submit: () => mark(patientId, verdict, text.value),
    });
  }

  /** @returns {Promise<boolean | undefined>} Whether one was drawn. */
  function askSample() {
    const size = input({
      type: "number",
      min: 1,
      required: true,
      value: sample?.patient_ids.length || Math.min(50, cohort.length),
    });
    const seed = input({ type: "number", min: 0, required: true, value: sample?.seed ?? 0 });
    return formDialog({
      title: "Draw a random sample",
      body: [
        h("p.muted", "Verdicts on a random sample estimate the query's precision."),
        field("Patients", size),
        field("Seed", seed, "With the same seed, a larger sample holds the smaller one."),
      ],
      action: "Draw",
      async submit() {
        sample = await post("reviews/draw-sample", { name, size: size.valueAsNumber, seed: seed.valueAsNumber });
        drawProgress();
        return true;
      },
    });
  }

  drawProgress();
  return { progress, verdicts, mark, askComment, askSample, sampled: () => sample?.patient_ids };
}

function sampleText({ patient_ids, unreviewed, precision, interval }) {
  const size = `${number(patient_ids.length - unreviewed)} of ${number(patient_ids.length)} sampled`;
  if (precision === null) return `Precision: no verdict yet (${size})`;
  return [h("strong", `Precision ${percent(precision)}`), ` (95% CI ${interval.map(percent).join(" to ")}; ${size})`];
}
