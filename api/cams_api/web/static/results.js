// The pages of a job, a subtype and a gene. The server words them, as it does in reports.

import { address, everything, get, post, send, upload } from "./api.js";
import {
  action,
  alertBox,
  attempt,
  download,
  fill,
  go,
  h,
  link,
  pageTitle,
  unfold,
} from "./dom.js";
import { labelled } from "./fields.js";
import { datasetLink, jobActions, jobTable } from "./jobs.js";
import { geneTable, rankedGeneTable, subtypeTable } from "./listings.js";
import { drawFigures, equipTables } from "./page.js";
import { placeOf } from "./place.js";
import { startJob } from "./submit.js";
import { duration, isUnfinished, moment } from "./words.js";

const WAITS = {
  dataset: "Waiting for the dataset to be read",
  turn: "Waiting for this project's other analyses",
  storage: "Waiting for the server's storage",
};

const CHAIN_STAGES = ["Burning in", "Sampling clusterings"];

// `slots` fills the places that the fragment leaves open, each when it is first unfolded.
async function showFragment(place, path, { query, signal, slots = {} }) {
  fill(place, h("p", { role: "status", class: "muted" }, "Loading…"));
  const vega = import("./vega.js");
  // The one place where markup is taken in: the server's templates have escaped every name.
  place.innerHTML = await get(path, query, signal).finally(() => fill(place));
  vega.then(() => drawFigures(place));
  equipTables(place, placeOf);
  // Back and reload return to a table that was searched, sorted or turned.
  const used = [...place.querySelectorAll("[data-table]")].filter(
    (table) => Object.keys(placeOf(table.dataset.table).read()).length,
  );
  used.forEach(unfold);
  used[0]?.scrollIntoView();
  for (const slot of place.querySelectorAll("[data-slot]")) {
    const open = async () => fill(slot, await slots[slot.dataset.slot](slot));
    const folded = slot.closest("details:not([open])");
    if (folded) folded.addEventListener("toggle", open, { once: true });
    else open();
  }
}

const jobLink = (job) => link(`#/jobs/${job.id}`, job.name);
const validateLink = (source, text) =>
  h("a", { class: "button writes", href: `#/datasets?validate=${source}` }, text);

// Shows the gene list as soon as the server has it. The result is to be called at each new stage.
function earlyList(place, job, signal) {
  const source = `jobs/${job.id}/early`;
  const slots = { "ranked-genes": (slot) => rankedGeneTable(job.id, source, slot.dataset) };
  let shown = Promise.resolve(job.kind !== "differential_expression" || !!job.source_job_id);
  const attempted = () =>
    showFragment(place, `${source}/page`, { signal, slots }).then(
      () => true,
      () => false,
    );
  return () => (shown = shown.then((done) => done || (place.isConnected && attempted())));
}

function follow(place, job, signal) {
  const stage = h("p", { role: "status", class: "stage" });
  const bar = h("progress", { "aria-label": "Progress" });
  const cost = h("p", { class: "muted" });
  const cancel = action("Cancel", () => post(`jobs/${job.id}/cancel`));
  const early = h("div");
  const lookForList = earlyList(early, job, signal);
  fill(place, h("section", { class: "running" }, stage, bar, cost, cancel), early);
  return new Promise((resolve) => {
    const events = new EventSource(address(`jobs/${job.id}/events`));
    const show = (latest) => {
      const words = latest.stage ?? WAITS[latest.waits_for] ?? "Waiting for a worker";
      if (stage.textContent !== words) {
        fill(stage, words);
        if (CHAIN_STAGES.includes(words)) lookForList();
      }
      bar.value = latest.progress;
      const estimate = latest.estimated_seconds
        ? ` of about ${duration(latest.estimated_seconds)} on one core`
        : "";
      fill(
        cost,
        `${Math.floor(100 * latest.progress)}%${estimate}. You can close this page and come back.`,
      );
      if (isUnfinished(latest)) return;
      events.close();
      resolve(latest);
    };
    events.onmessage = ({ data }) => show(JSON.parse(data));
    // The browser connects again by itself unless it was refused; a fresh page then says why.
    events.onerror = () => {
      if (events.readyState !== EventSource.CLOSED) fill(stage, "Connecting to the server again…");
      else setTimeout(() => signal.aborted || go(location.hash), 3000);
    };
    signal.addEventListener("abort", () => events.close());
    show(job);
  });
}

export async function jobPage({ root, id, query, signal }) {
  let job = await get(`jobs/${id}`, {}, signal);
  if (query.has("gene")) return genePage(root, job, query.get("gene"), signal);
  const place = h("div", { "data-stem": id });
  const kicker = [datasetLink(job), ` · ${moment(job.created_at)}`];
  if (job.source_job_id)
    kicker.push(" · ", link(`#/jobs/${job.source_job_id}`, "The search behind it"));
  if (isUnfinished(job)) {
    fill(root, pageTitle(kicker, job.name, jobActions(job)), place);
    job = await follow(place, job, signal);
  }

  if (job.state !== "succeeded") {
    const reason = job.error
      ? alertBox(job.error)
      : h("p", { role: "status" }, "This analysis was cancelled.");
    fill(root, pageTitle(kicker, job.name, jobActions(job)), reason);
    return;
  }
  const files = [
    download(address(`jobs/${id}/report`), `cams-${id}.html`, "Report"),
    download(address(`jobs/${id}/archive`), "", "All files"),
  ];
  const validate = job.verdict === "cohort_wide" && validateLink(id, "Validate the cohort's model");
  if (["validation", "prognosis"].includes(job.kind))
    files.push(
      download(address(`jobs/${id}/model`), `cams-${id}-model.json`, "Download the model"),
      validateLink(id, job.kind === "validation" ? "Apply to later patients" : "Validate"),
    );
  fill(root, pageTitle(kicker, job.name, files, validate, jobActions(job)), place);
  const slots = {
    subtypes: (slot) => subtypeTable(id, slot.dataset),
    genes: (slot) => geneTable(`jobs/${id}/cohort/genes`, slot.dataset.ratio, false),
    "ranked-genes": (slot) => rankedGeneTable(id, `jobs/${id}`, slot.dataset),
  };
  await showFragment(place, `jobs/${id}/page`, { signal, slots });
  const later = jobTable({ source_job_id: id }, signal);
  if ((await later.loaded)?.items.length)
    place.append(h("h2", {}, "Analyses that build on it"), later.element);
}

async function genePage(root, job, gene, signal) {
  const place = h("div", { "data-stem": gene });
  fill(root, pageTitle(jobLink(job), `Gene ${gene}`), place);
  const path = `jobs/${job.id}${isUnfinished(job) ? "/early" : ""}/page`;
  await showFragment(place, path, { query: { gene }, signal });
  for (const other of place.querySelectorAll("a[data-gene]")) {
    other.href = `#/jobs/${job.id}?${new URLSearchParams({ gene: other.dataset.gene })}`;
  }
}

export async function subtypePage({ root, id, signal }) {
  const subtype = await get(`subtypes/${id}`, {}, signal);
  const job = await get(`jobs/${subtype.job_id}`, {}, signal);
  const submit = (kind) => () => startJob({ kind, parameters: { subtype_id: id } });
  const supported =
    ["specific", "differs"].includes(subtype.verdict) || subtype.treatment?.verdict === "differs";
  const place = h("div", { "data-stem": id });
  const title = pageTitle(
    [jobLink(job), " · ", datasetLink(job)],
    `${supported ? "Subtype" : "Candidate"} ${id}`,
    validateLink(id, "Validate in another cohort"),
    action("Prognosis report", submit("prognosis")),
    action("Gene modules", submit("differential_expression")),
  );
  fill(root, title, place);

  async function prognosis(slot) {
    try {
      await showFragment(slot, `subtypes/${id}/prognosis/page`, { signal });
      return [
        ...slot.childNodes,
        download(address(`subtypes/${id}/model`), `${id}.json`, "Download the model"),
      ];
    } catch (error) {
      if (error.status !== 409) return alertBox(error.message);
      return fittedByWorker();
    }
  }
  async function fittedByWorker() {
    const fits = await everything("jobs", { source_job_id: job.id, kind: "prognosis" });
    const own = fits.filter(({ parameters: p }) => p.subtype_id === id && !p.whole_cohort);
    const fit = own.find(({ state }) => state === "succeeded") ?? own.find(isUnfinished);
    if (!fit)
      return [
        h("p", {}, "In a cohort this large, a worker has to fit the model."),
        action("Fit it", submit("prognosis")),
      ];
    if (isUnfinished(fit)) return h("p", {}, "It is being fitted: ", jobLink(fit));
    return [
      h("p", {}, "Its curves and its accuracy are in ", jobLink(fit), "."),
      download(address(`jobs/${fit.id}/model`), `${id}.json`, "Download the model"),
    ];
  }
  function enrichment() {
    const found = h("div");
    async function test() {
      const file = await upload(picker.files[0], () => {});
      const query = { gene_sets_file: file.id };
      await showFragment(found, `subtypes/${id}/enrichment/page`, { query, signal }).finally(() =>
        send("DELETE", `files/${file.id}`),
      );
    }
    const picker = h("input", {
      type: "file",
      onchange: () => picker.files.length && attempt(picker, test),
    });
    const field = labelled(
      "Test these genes against gene sets",
      picker,
      "A GMT file, such as MSigDB's hallmarks.",
    );
    return h("section", { class: "writes" }, h("div", { class: "fields" }, field), found);
  }
  const genes = (slot) => geneTable(`subtypes/${id}/genes`, slot.dataset.ratio, true);
  const slots = { prognosis, enrichment, genes };
  await showFragment(place, `subtypes/${id}/page`, { signal, slots });
}
