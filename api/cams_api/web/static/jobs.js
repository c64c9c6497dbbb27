// The list of analyses, which is the start page.

import { get, kinds, post } from "./api.js";
import { action, fill, goAfter, h, link, pageTitle } from "./dom.js";
import { choice } from "./fields.js";
import { labelOf, valueWords } from "./labels.js";
import { liveTable } from "./live.js";
import { deleteAction, renameAction } from "./managing.js";
import { jobState, moment, tag } from "./words.js";

const STATES = ["queued", "running", "succeeded", "failed", "cancelled"];

export const datasetLink = (job) => link(`#/datasets/${job.dataset_id}`, job.dataset_name);

export function jobActions({ id, name, kind, dataset_id, source_job_id }) {
  const href = `#/datasets/${dataset_id}?like=${id}`;
  const again = h("a", { class: "button writes", href }, "Change and rerun");
  return [
    (kind === "validation" || !source_job_id) && again,
    renameAction(`jobs/${id}`, name),
    deleteAction(`jobs/${id}`, name, "#/"),
  ];
}

const NAMING = ["outcome", "treatment", "subtype_id"];

// A job's settings. Those in which it differs from like jobs on the page come first, in bold.
function settings(job, neighbours) {
  const alike = neighbours.filter(
    ({ kind, dataset_id }) => kind === job.kind && dataset_id === job.dataset_id,
  );
  const own = (one, name) => JSON.stringify(one.parameters[name]);
  const differs = (name) => alike.some((other) => own(other, name) !== own(job, name));
  const value = (name) => {
    const given = job.parameters[name];
    if (name === "model" && given?.subtype_id) return `exported, of ${given.subtype_id}`;
    return valueWords(given);
  };
  const words = (name) => `${labelOf(name, job.kind)}: ${value(name)}`;
  const isInName = (name) => NAMING.includes(name) && job.name.endsWith(` ${value(name)}`);
  const names = Object.keys(job.parameters).filter((name) => !isInName(name));
  const parts = [
    ...names.filter(differs).map((name) => h("strong", {}, words(name))),
    ...names.filter((name) => !differs(name)).map(words),
  ];
  return h("small", {}, parts.flatMap((part) => [" · ", part]).slice(1));
}

const BENEFITS = {
  depends_on_subtype: ["specific", "depends on the subtype"],
  depends_on_program: ["specific", "depends on a program"],
  uniform: ["associated", "an overall effect"],
  none: ["", "no effect shown"],
};
const benefits = new Map();

// A search's own verdict is about the prognosis, and would hide what it found about a treatment.
function result(job) {
  const { id, kind, state, parameters } = job;
  if (kind !== "subtype_search" || state !== "succeeded" || !parameters.treatment)
    return jobState(job);
  const benefit = h("div", {}, "Treatment: …");
  if (!benefits.has(id)) benefits.set(id, get(`jobs/${id}/summary`));
  benefits.get(id).then(
    ({ treatment }) => fill(benefit, "Treatment: ", tag(...BENEFITS[treatment.verdict])),
    () => benefits.delete(id),
  );
  return [benefit, h("div", {}, "Prognosis: ", jobState(job))];
}

const COLUMNS = [
  {
    heading: "Analysis",
    cell: (job, neighbours) => [link(`#/jobs/${job.id}`, job.name), settings(job, neighbours)],
  },
  { heading: "Result", cell: result },
  { heading: "Dataset", cell: datasetLink },
  { heading: "Started", cell: (job) => moment(job.created_at) },
  { heading: "Id", cell: (job) => h("span", { class: "muted" }, job.id) },
];

export function jobTable(selection, signal, filters) {
  const query = (chosen) => ({ ...selection, ...chosen });
  const listed = { name: "Analyses", path: "jobs", columns: COLUMNS, empty: "No analyses." };
  return liveTable({ ...listed, filters, query }, signal);
}

export async function homePage({ root, signal }) {
  const add = (style) => h("a", { class: `button writes ${style}`, href: "#/new" }, "Add data");
  const start = (path) => () => goAfter(post(path).then(({ id }) => `#/jobs/${id}`));
  const demo = action("Run the demo", start("demo"));
  const programDemo = action("Run the program demo", start("demo?signal=program"));
  if (!(await get("jobs", { page_size: 1 }, signal)).items.length) {
    const card = (title, text, control) =>
      h("section", {}, h("h2", {}, title), h("p", {}, text), control);
    fill(
      root,
      pageTitle(null, "Find patient subtypes inside which genes predict an outcome"),
      h(
        "div",
        { class: "cards" },
        card(
          "Your cohort",
          "Drop in an expression matrix and a clinical table, check how they were read, and choose the outcome.",
          add("primary"),
        ),
        card(
          "A first look",
          "Search a simulated cohort of 120 patients for the subtype that was planted in it.",
          demo,
        ),
        card(
          "A gene program",
          "In a simulated cohort of 500, a set of genes predicts survival in one subtype only.",
          programDemo,
        ),
      ),
    );
    return;
  }
  const table = jobTable({}, signal, {
    kind: choice("Kind", [["", "All"], ...(await kinds())]),
    state: choice("State", [["", "All"], ...STATES.map((state) => [state, state])]),
  });
  fill(root, pageTitle(null, "Analyses", demo, programDemo, add("primary")), table.element);
}
