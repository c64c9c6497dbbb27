// The list of analyses, which is the start page.

import { get, kinds, post, send } from "./api.js";
import { action, fill, go, h, link, pageTitle } from "./dom.js";
import { choice, group } from "./fields.js";
import { pagedTable } from "./table.js";
import { isUnfinished, jobState, moment } from "./words.js";

const STATES = ["queued", "running", "succeeded", "failed", "cancelled"];

const datasets = new Map();

export function datasetLink({ dataset_id: id }) {
  if (!datasets.has(id))
    datasets.set(
      id,
      get(`datasets/${id}`).then(
        ({ name }) => name,
        () => id,
      ),
    );
  const element = link(`#/datasets/${id}`, "…");
  datasets.get(id).then((name) => fill(element, name));
  return element;
}

export function jobActions({ id, kind, dataset_id, source_job_id }) {
  const remove = action("Delete", async () => {
    if (!confirm("Delete this analysis and those that build on it? This cannot be undone.")) return;
    await send("DELETE", `jobs/${id}`, { query: { with_jobs: true } });
    go("#/");
  });
  const href = `#/datasets/${dataset_id}?like=${id}`;
  const again = h("a", { class: "button writes", href }, "Change and rerun");
  return [(kind === "validation" || !source_job_id) && again, remove];
}

const COLUMNS = [
  { heading: "Analysis", cell: (job) => link(`#/jobs/${job.id}`, job.name) },
  { heading: "Result", cell: jobState },
  { heading: "Dataset", cell: datasetLink },
  { heading: "Started", cell: (job) => moment(job.created_at) },
  { heading: "Id", cell: (job) => h("span", { class: "muted" }, job.id) },
];

export function jobTable(selection, signal) {
  const query = selection instanceof Function ? selection : () => selection;
  const table = pagedTable({
    name: "Analyses",
    path: "jobs",
    columns: COLUMNS,
    query,
    empty: "No analyses.",
  });
  // Redrawing the rows would take the focus from someone who is tabbing through them.
  const watch = (page) => {
    if (!page?.items.some(isUnfinished)) return;
    setTimeout(async () => {
      if (!signal.aborted)
        watch(table.element.matches(":focus-within") ? page : await table.refresh());
    }, 2000);
  };
  table.loaded.then(watch);
  return table;
}

export async function homePage({ root, signal }) {
  const add = (style) => h("a", { class: `button writes ${style}`, href: "#/new" }, "Add data");
  const start = (path) => async () => go(`#/jobs/${(await post(path)).id}`);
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
  const filters = group({
    kind: choice("Kind", [["", "All"], ...(await kinds())]),
    state: choice("State", [["", "All"], ...STATES.map((state) => [state, state])]),
  });
  const table = jobTable(filters.read, signal);
  filters.element.className = "filters";
  filters.element.addEventListener("change", table.restart);
  fill(root, pageTitle(null, "Analyses", demo, programDemo, add("primary")), filters.element, table.element);
}
