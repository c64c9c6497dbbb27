// The form that starts a job on a dataset, with its estimated time.

import { fieldsOf, post } from "./api.js";
import { debounced, fill, form, go, h } from "./dom.js";
import { remaining } from "./fields.js";
import { QUESTIONS } from "./questions.js";
import { duration } from "./words.js";

const SOURCE = ["subtype_id", "source_job_id", "whole_cohort"];

export async function startJob(job) {
  go(`#/jobs/${(await post("jobs", job)).id}`);
}

export async function jobForm(dataset, kind, given) {
  const { ask, model } = QUESTIONS[kind];
  const main = await ask(dataset.columns, given, dataset);
  const asked = Object.keys(main.read());
  const hidden = [...asked, ...SOURCE, ...(kind === "validation" ? ["model"] : [])];
  const more = remaining(await fieldsOf(model), hidden, given);
  const job = () => {
    const parameters = { ...given, ...more.read(), ...main.read() };
    // A field cannot show a null, so one that was given stays until the field is filled.
    for (const name in given) if (given[name] === null) parameters[name] ??= null;
    return { kind, dataset_id: dataset.id, parameters };
  };

  const estimate = h("p", { role: "status", class: "estimate" });
  const start = h("button", { type: "submit", class: "primary writes" }, "Start");
  const element = form(
    () => startJob(job()),
    main.element,
    h("details", {}, h("summary", {}, "More settings"), more.element),
    h("div", { class: "submit" }, start, estimate),
  );

  let latest = 0;
  async function check() {
    const turn = ++latest;
    const say = (text, refused = false) => {
      if (turn !== latest) return;
      fill(estimate, text).classList.toggle("error", refused);
    };
    if (element.matches(":invalid")) return say("The time is estimated once the form is complete.");
    try {
      const answer = await post("jobs/estimate", job());
      const { estimated_seconds: seconds, limit_seconds: limit } = answer;
      const time = `Estimated time: about ${duration(seconds)} on one core, less on several.`;
      const cost = answer.statement ? `${answer.statement} ${time}` : time;
      const tooLong = seconds > limit;
      say(tooLong ? `${cost} This project may ask for ${duration(limit)}.` : cost, tooLong);
    } catch (error) {
      say(error.message, true);
    }
  }
  element.addEventListener("change", debounced(check, 150));
  check();
  return element;
}
