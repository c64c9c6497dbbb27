// The form that starts a job on a dataset. The server plans it, and the form shows that plan.

import { fieldsOf, post } from "./api.js";
import {
  debounced,
  explained,
  facts,
  fieldLink,
  fill,
  form,
  goAfter,
  h,
  sentences,
} from "./dom.js";
import { remaining, text } from "./fields.js";
import { QUESTIONS } from "./questions.js";
import { duration, number } from "./words.js";

const SOURCE = ["subtype_id", "source_job_id", "whole_cohort"];

export const startJob = (job) => goAfter(post("jobs", job).then(({ id }) => `#/jobs/${id}`));

function planned(answer, noun, scope) {
  const { tested, events, left_out, estimated_seconds: seconds, limit_seconds: limit } = answer;
  const counts = [
    [`${noun}s tested`, tested],
    ["With the event", events],
    ["Left out", left_out.length],
  ].filter(([, count]) => count !== null);
  const time = `Estimated time: about ${duration(seconds)} on one core, less on several.`;
  return [
    tested !== null && facts(counts.map(([name, count]) => [name, number(count)])),
    answer.statement && h("p", {}, explained(answer.statement, scope)),
    answer.notes.length > 0 && sentences(answer.notes, scope),
    left_out.length > 0 &&
      h(
        "details",
        {},
        h("summary", {}, "Who is left out"),
        h("p", { class: "ids" }, left_out.join(", ")),
      ),
    seconds > limit
      ? h("p", { class: "error" }, `${time} This project may ask for ${duration(limit)}.`)
      : h("p", {}, time),
  ];
}

function incomplete(control) {
  const name = fieldLink(control.closest(".field"));
  return control.validity.valueMissing
    ? h("p", {}, "Choose ", name, " to see who will be tested.")
    : h("p", { class: "error" }, name, `: ${control.validationMessage}`);
}

// What is entered stays in the browser's history as its `draft`, for Back and reload.
export async function jobForm(dataset, { kind, name: called, parameters: given = {} }) {
  const { ask, model, noun, unasked = [] } = QUESTIONS[kind];
  const { main, rare } = await ask(dataset, given);
  const hidden = [...Object.keys(main.read()), ...SOURCE, ...unasked];
  const more = remaining(await fieldsOf(model), hidden, given, rare);
  const name = text("Name of the analysis", {
    value: called,
    maxlength: 200,
    placeholder: "Optional",
  });
  const job = () => {
    const parameters = { ...given, ...more.read(), ...main.read() };
    // A field cannot show a null, so one that was given stays until the field is filled.
    for (const name in given) if (given[name] === null) parameters[name] ??= null;
    return { kind, name: name.read(), dataset_id: dataset.id, parameters };
  };

  const estimate = h("div", { role: "status", class: "estimate" });
  const start = h("button", { type: "submit", class: "primary writes" }, "Start");
  main.element.append(name.element);
  const element = form(
    () => startJob(job()),
    main.element,
    h("details", {}, h("summary", {}, "More settings"), more.element),
    h("section", { class: "preview" }, h("h3", {}, "What will run"), estimate),
    h("div", { class: "submit" }, start),
  );

  let latest = 0;
  async function check() {
    const turn = latest;
    const say = (content) => {
      if (turn === latest) fill(estimate, content).ariaBusy = false;
    };
    const invalid = element.querySelector(":is(input, select, textarea):invalid");
    if (invalid) return say(incomplete(invalid));
    try {
      const answer = await post("jobs/estimate", job());
      if (turn === latest) more.showDefaults(answer.parameters);
      say(planned(answer, noun, element));
    } catch (error) {
      say(h("p", { class: "error" }, explained(error.message, element)));
    }
  }
  // Leaving a field repeats its event, and a new plan then could move Start from under a click.
  let seen;
  const soon = debounced(() => {
    if (element.isConnected) history.replaceState({ ...history.state, draft: job() }, "");
    check();
  });
  function changed() {
    const invalid = element.querySelector(":is(input, select, textarea):invalid");
    const now = JSON.stringify([job(), invalid?.id, invalid?.validationMessage]);
    if (now === seen) return;
    seen = now;
    latest++;
    estimate.ariaBusy = true;
    element.querySelector(":scope > .error")?.remove();
    soon();
  }
  for (const type of ["input", "change"]) element.addEventListener(type, changed);
  check();
  return element;
}
