// The long tables of a result: subtypes by family, and genes.

import { get } from "./api.js";
import { attempt, h, link } from "./dom.js";
import { choice, text } from "./fields.js";
import { pagedTable, tableRow } from "./table.js";
import { decimal, geneName, number, pValue, tag } from "./words.js";

const MEMBERS_AT_ONCE = 50;

const figure = (heading, field, format, more) => ({
  heading,
  numeric: true,
  cell: (row) => format(row[field]),
  ...more,
});

const filtered = (filters, settings) => pagedTable({ filters, file: {}, ...settings }).element;
const geneSearch = () => text("Gene", { type: "search", placeholder: "Part of an id or symbol" });
const between = (lower, upper) => (lower == null ? "–" : `${decimal(lower)} to ${decimal(upper)}`);

// The slot gives the families' sizes, the words for each verdict, and whether programs differ.
export function subtypeTable(jobId, slot) {
  const [familySizes, words] = [slot.familySizes, slot.words].map((data) => JSON.parse(data));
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
    const name = [number(row.family), " ", h("span", { class: "muted" }, `(${size} variants)`)];
    const button = h(
      "button",
      { class: "unfold", "aria-expanded": "false", onclick: toggle },
      name,
    );
    return button;
  }

  const columns = [
    {
      heading: "Subtype",
      sort: "rank",
      cell: ({ subtype_id, matched }) => [
        link(`#/subtypes/${subtype_id}`, subtype_id),
        matched && h("div", { class: "muted" }, matched),
      ],
    },
    {
      heading: "Verdict",
      cell: ({ verdict }) => tag(verdict === "associated" ? "" : verdict, words[verdict]),
    },
    figure("Patients", "patients_in_subtype", number, { sort: "-patients_in_subtype" }),
    figure("p, association", "p_association", pValue, { sort: "p_association" }),
    figure("p, specificity", "p_specific", pValue, { sort: "p_specific" }),
    "programs" in slot &&
      figure("p, a program differs", "p_differs", pValue, { sort: "p_differs" }),
    { heading: "Family", sort: "family", cell: family },
    figure("Identifier genes", "genes_in_cluster", number, { sort: "-genes_in_cluster" }),
    figure("N01", "n01", number, { sort: "-n01" }),
  ].filter(Boolean);
  const fields = {
    search: text("Search", { type: "search", placeholder: "SubtypeID, patient or gene" }),
    verdict: choice("Verdict", [["", "All"], ...Object.entries(words)]),
  };
  // Any subtype may match or come first, so only the order by family folds variants away.
  const query = (chosen, sort = "family") => {
    byFamily = sort.endsWith("family") && !Object.values(chosen).some(Boolean);
    return { ...chosen, leaders: byFamily };
  };
  return filtered(fields, {
    name: "Subtypes",
    path,
    columns,
    query,
    size: 10,
    file: { leaders: false },
    counts: () => (byFamily ? " families" : " candidates"),
    empty: "No candidate matches.",
  });
}

// `ratio` is what the outcome's ratios are called, if it has any.
export function geneTable(path, ratio, hasOutside) {
  const estimate = (heading, name) => ({
    heading,
    numeric: true,
    cell: ({ [name]: value, [`${name}_lower`]: lower, [`${name}_upper`]: upper }) =>
      value == null ? "–" : `${decimal(value)} (${between(lower, upper)})`,
  });
  const columns = [
    { heading: "Gene", cell: geneName },
    ratio && estimate(hasOutside ? `${ratio} inside` : ratio, "ratio"),
    ratio && hasOutside && estimate("Outside", "ratio_outside"),
    figure("FDR", "fdr", pValue),
    figure("p", "p", pValue, { sort: "p" }),
    figure("t", "t", decimal),
    figure("Effect", "effect", decimal, { sort: "-effect" }),
    hasOutside && figure("Effect outside", "effect_outside", decimal, { sort: "-effect_outside" }),
  ].filter(Boolean);
  const settings = { name: "Every gene", path, columns, empty: "No gene matches." };
  return filtered({ search: geneSearch() }, settings);
}

// `source` is the job's path or its early result's. The slot says what the result has.
export function rankedGeneTable(jobId, source, { effect, clusters }) {
  const clustered = Number(clusters) > 0;
  const place = (gene) => `#/jobs/${jobId}?${new URLSearchParams({ gene })}`;
  const columns = [
    { heading: "Gene", cell: (row) => link(place(row.gene), geneName(row)) },
    figure(effect, "effect", decimal, { sort: "-effect" }),
    { heading: "Higher in", cell: ({ higher }) => higher ?? "–" },
    figure("FDR", "fdr", pValue),
    { heading: "Called", cell: ({ called, fdr }) => (fdr === null ? "–" : called ? "yes" : "no") },
    { heading: "95% interval", numeric: true, cell: ({ lower, upper }) => between(lower, upper) },
    { heading: "Largest contrast", cell: ({ contrast }) => contrast },
    figure("Rank", "rank", number, { sort: "rank", oneWay: true }),
    clustered && figure("Cluster", "cluster", number, { sort: "cluster", oneWay: true }),
  ].filter(Boolean);
  const fields = {
    search: geneSearch(),
    called: choice("Show", [
      ["", "All genes"],
      ["true", "The called genes"],
    ]),
    ...(clustered && { cluster: text("Cluster", { type: "number", min: 1 }) }),
  };
  // The first page holds the genes of the figure above it.
  const settings = { name: "Genes", path: `${source}/genes`, columns, size: 20 };
  return filtered(fields, { ...settings, empty: "No gene matches." });
}
