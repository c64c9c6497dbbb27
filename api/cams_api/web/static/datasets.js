// The list of datasets, and the page that adds one. `?validate=` carries a SubtypeID, a search's id
// for its whole cohort, or a prognosis's or a validation's id for its model.

import { everything, post, send } from "./api.js";
import { action, fill, goAfter, h, link, pageTitle } from "./dom.js";
import { liveTable } from "./live.js";
import { plainTable } from "./table.js";
import { datasetForm } from "./upload.js";
import { counted, fileSize, moment, tag } from "./words.js";

const carried = (query) =>
  query.has("validate") ? `?validate=${encodeURIComponent(query.get("validate"))}` : "";
export const placeFor = (query) => (dataset) => `#/datasets/${dataset.id}${carried(query)}`;

// A closed tab, or a program, can leave files that nothing else would show.
async function unusedUploads() {
  const files = await everything("files", { unused: true });
  const columns = [
    { heading: "File", cell: ({ name }) => name },
    { heading: "Size", numeric: true, cell: ({ size }) => fileSize(size) },
    { heading: "Added", cell: ({ created_at }) => moment(created_at) },
  ];
  const remove = action("Delete these uploads", async () => {
    for (const { id } of files) await send("DELETE", `files/${id}`);
    section.remove();
  });
  const section = h(
    "section",
    { class: "stacked" },
    h("h2", {}, "Uploads that no dataset uses"),
    plainTable("Unused uploads", columns, files),
    remove,
  );
  return files.length > 0 && section;
}

export async function datasetsPage({ root, query, signal }) {
  const validated = query.get("validate");
  const place = placeFor(query);
  const href = `#/new${carried(query)}`;
  const add = h("a", { class: "button primary writes", href }, "Add data");
  const picked = new Set();
  const pool = action("Pool the ticked datasets", () => {
    if (picked.size < 2) throw new Error("Tick two or more datasets. Each becomes a study.");
    return goAfter(post("datasets/pool", { datasets: [...picked] }).then(place));
  });
  function tick({ id, name, state }) {
    const box = h("input", {
      type: "checkbox",
      "aria-label": `Pool ${name}`,
      disabled: state !== "ready",
      onchange: () => (box.checked ? picked.add(id) : picked.delete(id)),
    });
    box.checked = picked.has(id);
    return h("label", { class: "tick writes" }, box, "Pool");
  }
  const size = ({ reading }) =>
    reading && `${counted(reading.genes, "gene")}, ${counted(reading.samples, "sample")}`;
  const state = ({ state }) => tag(state === "reading" ? "unfinished" : state, state);
  const columns = [
    { heading: "Dataset", cell: (dataset) => link(place(dataset), dataset.name) },
    { heading: "Size", cell: size },
    { heading: "State", cell: state },
    { heading: "Added", cell: ({ created_at }) => moment(created_at) },
    ...(validated ? [] : [{ heading: "As studies", cell: tick }]),
  ];
  const listed = { name: "Datasets", path: "datasets", columns, empty: "No datasets yet." };
  fill(
    root,
    pageTitle(null, validated ? `Validate ${validated}` : "Datasets", add, !validated && pool),
    validated &&
      h("p", {}, "Choose or add a cohort of other patients than those who were searched."),
    liveTable(listed, signal).element,
  );
  root.append((!validated && (await unusedUploads())) || "");
}

export async function uploadPage({ root, query, signal }) {
  fill(root, pageTitle(null, "Add data"), await datasetForm(placeFor(query), signal));
}
