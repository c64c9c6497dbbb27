// The long tables of a result: subtypes by family, and genes.

import { get } from "./api.js";
import { attempt, h, link } from "./dom.js";
import { choice, text } from "./fields.js";
import { pagedTable, tableRow } from "./table.js";
import { counted, decimal, geneName, number, pValue, tag } from "./words.js";

const MEMBERS_AT_ONCE = 50;

const figure = (heading, field, format, more) => ({
  heading,
  numeric: true,
  cell: (row) => format(row[field]),
  ...more,
});

const filtered = (filters, settings) => pagedTable({ filters, file: true, ...settings }).element;

export function subtypeTable(jobId, familySizes) {
  const path = `jobs/${jobId}/subtypes`;
  let byFamily = true;

  // Puts a family's further subtypes below `above`, and returns their rows.
  async function members(leader, above, shown, page_token) {
    const page = await get(path, { family: leader.family, page_size: MEMBERS_AT_ONCE, page_token });
    const others = page.items.filter(({ rank }) => rank !== leader.rank);
    const rows = others.map((row) => tableRow(columns, { ...row, nested: true }));
    if (page.next_page_token) {
      const onclick = () =>
        attempt(more, async () => {
          await members(leader, last, shown, page.next_page_token);
          last.remove();
        });
      const more = h("button", { class: "quiet", onclick }, "More of this family");
      const last = h("tr", {}, h("td", { colspan: columns.length }, more));
      rows.push(last);
    }
    for (const row of rows) row.className = "nested";
    above.after(...rows);
    shown.push(...rows);
  }

  function family(row) {
    const size = familySizes[row.family - 1];
    if (row.nested) return null;
    if (!byFamily || size === 1) return h("span", { class: "leaf" }, number(row.family));
    const shown = [];
    async function toggle() {
      const opening = button.ariaExpanded === "false";
      button.ariaExpanded = opening;
      if (opening)
        await members(row, button.closest("tr"), shown).catch(() => (button.ariaExpanded = false));
      if (button.ariaExpanded === "false") for (const member of shown.splice(0)) member.remove();
    }
    const words = [
      number(row.family),
      " ",
      h("span", { class: "muted" }, `(${counted(size, "subtype")})`),
    ];
    const button = h(
      "button",
      { class: "unfold", "aria-expanded": "false", onclick: toggle },
      words,
    );
    return button;
  }

  const columns = [
    { heading: "Family", sort: "family", cell: family },
    {
      heading: "Subtype",
      sort: "rank",
      cell: ({ subtype_id }) => link(`#/subtypes/${subtype_id}`, subtype_id),
    },
    {
      heading: "Verdict",
      cell: ({ verdict }) => tag(verdict, verdict === "none" ? "not significant" : verdict),
    },
    figure("Patients", "patients_in_subtype", number, { sort: "-patients_in_subtype" }),
    figure("Identifier genes", "genes_in_cluster", number, { sort: "-genes_in_cluster" }),
    figure("p, association", "p_association", pValue, {
      sort: "p_association",
      help: "Do genes predict the outcome inside it? Allows for the whole search.",
    }),
    figure("p, specificity", "p_specific", pValue, {
      sort: "p_specific",
      help: "Is that different outside it? Allows for the whole search.",
    }),
    figure("N01", "n01", number, {
      sort: "-n01",
      help: "Genes with an FDR below 0.1. It does not allow for the search.",
    }),
  ];
  const fields = {
    gene: text("With the gene", { type: "search", placeholder: "Id or symbol" }),
    patient: text("With the patient", { type: "search", placeholder: "Sample id" }),
    verdict: choice("Verdict", [
      ["", "All"],
      ["specific", "specific"],
      ["differs", "differs"],
      ["associated", "associated"],
      ["none", "not significant"],
    ]),
  };
  // A match need not lead its family, so a search lists subtypes.
  const query = (chosen) => {
    byFamily = !Object.values(chosen).some(Boolean);
    return { ...chosen, leaders: byFamily };
  };
  const empty = "No subtype matches. Write a gene or a patient in full, as the files have it.";
  return filtered(fields, { name: "Subtypes", path, columns, query, empty, size: 10 });
}

export function geneTable(path, hasOutside) {
  const columns = [
    { heading: "Gene", cell: geneName },
    figure("Effect", "effect", decimal),
    ...(hasOutside ? [figure("Effect outside", "effect_outside", decimal)] : []),
    figure("t", "t", decimal),
    figure("p", "p", pValue),
    figure("FDR", "fdr", pValue),
    figure("Standard FDR", "fdr_standard", pValue),
  ];
  return pagedTable({ name: "Every gene", path, columns, file: true, empty: "No genes." }).element;
}

// `source` is the job's path or its early result's. The slot says what the result has.
export function rankedGeneTable(jobId, source, { effect, clusters }) {
  const clustered = Number(clusters) > 0;
  const place = (gene) => `#/jobs/${jobId}?${new URLSearchParams({ gene })}`;
  const columns = [
    figure("Rank", "rank", number, { sort: "rank", oneWay: true }),
    { heading: "Gene", cell: (row) => link(place(row.gene), geneName(row)) },
    { heading: "Called", cell: ({ called, fdr }) => (fdr === null ? "–" : called ? "yes" : "no") },
    figure("FDR", "fdr", pValue),
    ...(clustered ? [figure("Cluster", "cluster", number, { sort: "cluster", oneWay: true })] : []),
    { heading: "Largest contrast", cell: ({ contrast }) => contrast },
    figure(effect, "effect", decimal, { sort: "-effect" }),
    {
      heading: "95% interval",
      numeric: true,
      cell: ({ lower, upper }) => (lower == null ? "–" : `${decimal(lower)} to ${decimal(upper)}`),
    },
    { heading: "Higher in", cell: ({ higher }) => higher ?? "–" },
  ];
  const fields = {
    search: text("Gene", { type: "search", placeholder: "Part of an id or symbol" }),
    ...(clustered && { cluster: text("Cluster", { type: "number", min: 1 }) }),
  };
  return filtered(fields, {
    name: "Genes",
    path: `${source}/genes`,
    columns,
    empty: "No gene matches.",
  });
}
