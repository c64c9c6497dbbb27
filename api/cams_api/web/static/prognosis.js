// A search's prognostic models: report on one, download it, or validate it.

import { address, fieldsOf, get } from "./api.js";
import { download, fill, form, h, link, pageTitle } from "./dom.js";
import { geneLists, group, remaining } from "./fields.js";
import { startJob } from "./submit.js";

// `id` is a SubtypeID, or a search's id for its whole cohort.
export async function modelPage({ root, id, signal }) {
  const [search, rank] = id.split("-");
  const job = await get(`jobs/${search}`, {}, signal);
  const source = rank ? { subtype_id: id } : { source_job_id: id, whole_cohort: true };
  const fixed = ["subtype_id", "source_job_id", "whole_cohort"];
  const choices = remaining(await fieldsOf("PrognosisParameters"), fixed);
  const help = "A GMT file of your own gene lists, to judge beside it. By default the search's.";
  const own = group({ signatures: geneLists("Signatures", { help }) });
  const report = () =>
    startJob({ kind: "prognosis", parameters: { ...source, ...choices.read(), ...own.read() } });
  const button = h("button", { type: "submit", class: "primary writes" }, "Prognosis report");
  fill(
    root,
    pageTitle(
      link(`#/jobs/${search}`, job.name),
      rank ? `The model of ${id}` : "The whole cohort's model",
      download(address(`${rank ? "subtypes" : "jobs"}/${id}/model`), `${id}.json`, "Download"),
      h("a", { class: "button writes", href: `#/datasets?validate=${id}` }, "Validate"),
    ),
    h("p", {}, "Its report has the curves, the gain over any covariates, and REMARK's tables."),
    form(report, choices.element, own.element, h("div", { class: "submit" }, button)),
  );
}
