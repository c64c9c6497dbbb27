// A dataset's page: how it was read, the form that starts an analysis, and its analyses.

import { get } from "./api.js";
import { placeFor } from "./datasets.js";
import { alertBox, explained, facts, fill, h, link, pageTitle, sentences } from "./dom.js";
import { jobTable } from "./jobs.js";
import { deleteAction, renameAction } from "./managing.js";
import { QUESTIONS } from "./questions.js";
import { jobForm } from "./submit.js";
import { plainTable } from "./table.js";
import { datasetForm, whenRead } from "./upload.js";
import { contents, counted, number } from "./words.js";

export async function datasetPage({ root, id, query, signal }) {
  const path = `datasets/${id}`;
  const found = await get(path, {}, signal);
  const title = pageTitle(
    link("#/datasets", "Datasets"),
    found.name,
    renameAction(path, found.name),
    deleteAction(path, found.name, "#/datasets"),
  );
  fill(
    root,
    title,
    h("p", { role: "status" }, "Reading the files…"),
    h("progress", { "aria-label": "Reading" }),
  );
  const dataset = await whenRead(found, signal);

  const pooled = dataset.datasets.length > 0;
  const correction = pooled ? null : await datasetForm(placeFor(query), signal, dataset);
  if (dataset.state === "failed") {
    fill(
      root,
      title,
      h("h2", {}, pooled ? "The datasets could not be pooled" : "The files could not be read"),
      alertBox(dataset.error, correction),
      h("div", { class: "writes" }, correction),
    );
    return;
  }
  fill(
    root,
    title,
    account(dataset, correction),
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

function account({ reading, columns, gene_sets }, correction) {
  const sizes = {
    Genes: reading.genes,
    Samples: reading.samples,
    "Missing values": reading.missing,
    Scale: reading.scale,
    "Clinical columns": columns.length,
    "Gene sets": gene_sets,
  };
  const described = [
    { heading: "Column", cell: ({ name }) => name },
    { heading: "Type", cell: ({ type }) => type },
    { heading: "Values", cell: contents },
  ];
  return [
    h("h2", {}, "How it was read"),
    facts(Object.entries(sizes).map(([name, value]) => [name, number(value)])),
    h(
      "p",
      {},
      `The format is ${reading.format}, with ${reading.orientation.replaceAll("_", " ")}.`,
      reading.matches.map(
        ({ table, samples, id_column }) =>
          ` ${counted(samples, "sample")} matched ${table}${id_column ? ` by its column “${id_column}”` : ""}.`,
      ),
    ),
    sentences(reading.notes, correction),
    reading.dropped.map(({ what, count, reason, ids }) =>
      h(
        "details",
        {},
        h("summary", {}, `Left out: ${counted(count, what)}`),
        h("p", {}, "Why: ", explained(reason, correction)),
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

// The job that the form opens with: the user's own draft, or what the address names.
async function startingPoint(query) {
  if (history.state?.draft) return history.state.draft;
  if (query.has("validate"))
    return { kind: "validation", parameters: await modelOf(query.get("validate")) };
  if (!query.has("like")) return {};
  const { kind, parameters } = await get(`jobs/${encodeURIComponent(query.get("like"))}`);
  return { kind, parameters };
}

async function analyses(dataset, query) {
  const earlier = await startingPoint(query);
  const { kind, parameters } = earlier;
  if (kind === "validation") {
    const subject = parameters.whole_cohort
      ? "the whole cohort's model"
      : (parameters.subtype_id ?? (parameters.model ? "the exported model" : "a subtype"));
    return [h("p", {}, `Validate ${subject} in these patients.`), await jobForm(dataset, earlier)];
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
      dataset.reading.dropped.some(({ what }) => what === "sample") &&
      h(
        "p",
        { class: "warning" },
        "The reading left samples out, as said above. To keep normal tissue and a patient's further samples, correct the reading and choose “All” under “The samples are”.",
      );
    fill(place, warning, await jobForm(dataset, chosen === kind ? earlier : { kind: chosen }));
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
