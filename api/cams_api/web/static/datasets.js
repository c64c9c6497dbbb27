// The pages of datasets. `?validate=` carries a SubtypeID, a search's id for its whole cohort, or
// a prognosis's or a validation's id for its model.

import { get, post, send } from "./api.js";
import { action, alertBox, fill, go, h, link, pageTitle, sentences } from "./dom.js";
import { jobTable } from "./jobs.js";
import { QUESTIONS } from "./questions.js";
import { jobForm } from "./submit.js";
import { pagedTable, plainTable } from "./table.js";
import { datasetForm } from "./upload.js";
import { contents, counted, moment, number, tag } from "./words.js";

const carried = (query) =>
  query.has("validate") ? `?validate=${encodeURIComponent(query.get("validate"))}` : "";
const opener = (query) => (dataset) => go(`#/datasets/${dataset.id}${carried(query)}`);

export async function datasetsPage({ root, query }) {
  const validated = query.get("validate");
  const add = h(
    "a",
    { class: "button primary writes", href: `#/new${carried(query)}` },
    "Add data",
  );
  const picked = new Set();
  const pool = action("Pool the ticked datasets", async () => {
    if (picked.size < 2) throw new Error("Tick two or more datasets. Each becomes a study.");
    opener(query)(await post("datasets/pool", { datasets: [...picked] }));
  });
  const tick = ({ id, name, state }) =>
    h("input", {
      type: "checkbox",
      "aria-label": `Pool ${name}`,
      checked: picked.has(id),
      disabled: state !== "ready",
      onchange: ({ target }) => (target.checked ? picked.add(id) : picked.delete(id)),
    });
  const columns = [
    { heading: "Dataset", cell: ({ id, name }) => link(`#/datasets/${id}${carried(query)}`, name) },
    { heading: "Genes", numeric: true, cell: ({ reading }) => number(reading?.genes) },
    { heading: "Samples", numeric: true, cell: ({ reading }) => number(reading?.samples) },
    { heading: "State", cell: ({ state }) => tag(state, state) },
    { heading: "Added", cell: ({ created_at }) => moment(created_at) },
    ...(validated ? [] : [{ heading: "Pool", cell: tick }]),
  ];
  fill(
    root,
    pageTitle(null, validated ? `Validate ${validated}` : "Datasets", add, !validated && pool),
    validated &&
      h("p", {}, "Choose or add a cohort of other patients than those who were searched."),
    pagedTable({ name: "Datasets", path: "datasets", columns, empty: "No datasets yet." }).element,
  );
}

export async function uploadPage({ root, query }) {
  fill(root, pageTitle(null, "Add data"), await datasetForm(opener(query)));
}

export async function datasetPage({ root, id, query, signal }) {
  let dataset = await get(`datasets/${id}`, {}, signal);
  const remove = action("Delete", async () => {
    if (!confirm(`Delete “${dataset.name}” and every analysis of it? This cannot be undone.`))
      return;
    await send("DELETE", `datasets/${id}`, { query: { with_jobs: true } });
    go("#/datasets");
  });
  const title = pageTitle(link("#/datasets", "Datasets"), dataset.name, remove);
  fill(
    root,
    title,
    h("p", { role: "status" }, "Reading the files…"),
    h("progress", { "aria-label": "Reading" }),
  );
  for (let pause = 100; dataset.state === "reading"; pause = Math.min(1.3 * pause, 2000)) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    dataset = await get(`datasets/${id}`, {}, signal);
  }

  const pooled = dataset.datasets.length > 0;
  const correction = !pooled && (await datasetForm(opener(query), dataset));
  if (dataset.state === "failed") {
    fill(
      root,
      title,
      h("h2", {}, pooled ? "The datasets could not be pooled" : "The files could not be read"),
      alertBox(dataset.error),
      h("div", { class: "writes" }, correction),
    );
    return;
  }
  fill(
    root,
    title,
    account(dataset),
    correction &&
      h(
        "details",
        { class: "writes" },
        h("summary", {}, "Correct the reading, or add files"),
        correction,
      ),
    h("h2", {}, "Start an analysis"),
    await analyses(dataset, query),
    h("h2", {}, "Its analyses"),
    jobTable({ dataset_id: id }, signal).element,
  );
}

function account({ reading, columns, gene_sets }) {
  const facts = {
    Genes: reading.genes,
    Samples: reading.samples,
    "Missing values": reading.missing,
    Scale: reading.scale,
    "Clinical columns": columns.length,
    "Gene sets": gene_sets,
  };
  const fact = ([name, value]) =>
    h("div", {}, h("dt", {}, name), h("dd", { class: "value" }, number(value)));
  const described = [
    { heading: "Column", cell: ({ name }) => name },
    { heading: "Type", cell: ({ type }) => type },
    { heading: "Values", cell: contents },
  ];
  return [
    h("h2", {}, "How it was read"),
    h("dl", { class: "facts" }, Object.entries(facts).map(fact)),
    h(
      "p",
      {},
      `The format is ${reading.format}, with ${reading.orientation.replaceAll("_", " ")}.`,
      reading.matches.map(
        ({ table, samples, id_column }) =>
          ` ${counted(samples, "sample")} matched ${table}${id_column ? ` by its column “${id_column}”` : ""}.`,
      ),
    ),
    sentences(reading.notes),
    reading.dropped.map(({ what, count, reason, ids }) =>
      h(
        "details",
        {},
        h("summary", {}, `Left out: ${counted(count, what)}, ${reason}`),
        h("p", { class: "ids" }, ids.join(", "), ids.length < count && " and more"),
      ),
    ),
    columns.length > 0 &&
      h(
        "details",
        {},
        h("summary", {}, `Its ${counted(columns.length, "clinical column")}`),
        plainTable("Clinical columns", described, columns),
      ),
  ];
}

async function modelOf(source) {
  if (source.includes("-")) return { subtype_id: source };
  const path = `jobs/${encodeURIComponent(source)}`;
  const { kind, source_job_id, parameters } = await get(path);
  if (kind === "prognosis") {
    const { subtype_id, whole_cohort } = parameters;
    return { source_job_id, subtype_id, whole_cohort };
  }
  return kind === "validation"
    ? { model: await get(`${path}/model`) }
    : { source_job_id: source, whole_cohort: true };
}

async function analyses(dataset, query) {
  let { kind, parameters } = query.has("like")
    ? await get(`jobs/${encodeURIComponent(query.get("like"))}`)
    : {};
  if (query.has("validate")) {
    const source = query.get("validate");
    kind = "validation";
    parameters = await modelOf(source);
  }
  if (kind === "validation") {
    const subject = parameters.whole_cohort
      ? "the whole cohort's model"
      : (parameters.subtype_id ?? (parameters.model ? "the exported model" : "a subtype"));
    return [
      h("p", {}, `Validate ${subject} in these patients.`),
      await jobForm(dataset, kind, parameters),
    ];
  }
  if (!dataset.columns.length) {
    return h(
      "p",
      { class: "warning" },
      "An analysis needs a clinical table or a design. Add one under “Correct the reading”.",
    );
  }

  const keptAll = dataset.options.keep_samples === "all";
  const place = h("div");
  async function show(chosen) {
    const warning =
      chosen === "differential_expression" &&
      !keptAll &&
      dataset.reading.patient_column &&
      h(
        "p",
        { class: "warning" },
        "These samples were read as patients, so a patient's further samples may have been dropped. To keep them all, correct the reading and choose “A designed experiment”.",
      );
    fill(place, warning || null, await jobForm(dataset, chosen, chosen === kind ? parameters : {}));
  }
  const first = kind ?? (keptAll ? "differential_expression" : "subtype_search");
  const option = (name) =>
    h(
      "label",
      {},
      h("input", {
        type: "radio",
        name: "kind",
        checked: name === first,
        onchange: () => show(name),
      }),
      h(
        "span",
        {},
        h("strong", {}, QUESTIONS[name].title),
        h("small", {}, QUESTIONS[name].summary),
      ),
    );
  await show(first);
  const kinds = ["subtype_search", "differential_expression"].map(option);
  return [h("div", { class: "kinds", role: "radiogroup", "aria-label": "Analysis" }, kinds), place];
}
