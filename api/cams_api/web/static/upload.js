// The form that turns files into a dataset, or reads a dataset's files again in another way.

import { everything, fieldsOf, get, post, send, upload } from "./api.js";
import { fill, form, h } from "./dom.js";
import { choice, remaining, text } from "./fields.js";
import { dropped, picked } from "./folders.js";
import { plainTable } from "./table.js";
import { number } from "./words.js";

const ROLES = {
  expression_file: "Expression",
  clinical_file: "Clinical table or design",
  annotation_file: "Gene symbols for the probes",
  gene_sets_file: "Gene sets (GMT)",
};
const SEVERAL = ["expression_file", "clinical_file", "annotation_file"];

const HINTS = [
  [/\.gmt(\.gz)?$/i, "gene_sets_file"],
  [/\.(rcc|sf|mtx)(\.gz)?$|(features|genes|barcodes)\.tsv/i, "expression_file"],
  [/clinic|pheno|pdata|design|sample.?sheet|surviv|metadata|\.cls$/i, "clinical_file"],
  [/expr|matrix|count|mrna/i, "expression_file"],
  [/annot|symbol|probe|^GPL/i, "annotation_file"],
];

// Only a proposal, which the user sees: by name, or else a far smaller file is the clinical table.
function likelyRole(file, all) {
  // The reader finds the clinical tables among the files of a folder.
  if (file.name.includes("/") && !/\.gmt(\.gz)?$/i.test(file.name)) return "expression_file";
  const largest = Math.max(...all.map(({ size }) => size));
  const bySize = file.size < largest / 5 ? "clinical_file" : "expression_file";
  return HINTS.find(([pattern]) => pattern.test(file.name))?.[1] ?? bySize;
}

async function filesOf(dataset) {
  const stored = new Map((await everything("files")).map((file) => [file.id, file]));
  const roles = Object.entries(dataset.files);
  return roles.flatMap(([role, ids]) => ids.map((id) => ({ ...stored.get(id), role })));
}

function fileChooser(entries) {
  const list = h("div");
  const show = () => fill(list, entries.length > 0 && plainTable("Files", columns, entries));
  const roleOf = (entry) =>
    h(
      "select",
      {
        "aria-label": `${entry.name} holds`,
        onchange: (event) => (entry.role = event.target.value),
      },
      Object.entries(ROLES).map(
        ([role, words]) => new Option(words, role, false, role === entry.role),
      ),
    );
  const remove = (entry) => () => {
    entries.splice(entries.indexOf(entry), 1);
    show();
    picker.focus();
  };
  const columns = [
    { heading: "File", cell: ({ name }) => name },
    { heading: "Size", numeric: true, cell: ({ size }) => `${number(Math.ceil(size / 1000))} kB` },
    { heading: "It holds", cell: roleOf },
    {
      heading: "Upload",
      cell: (entry) =>
        (entry.bar = h("progress", {
          value: entry.id ? 1 : 0,
          "aria-label": `Upload of ${entry.name}`,
        })),
    },
    {
      heading: "Remove",
      cell: (entry) =>
        h(
          "button",
          {
            type: "button",
            class: "quiet",
            "aria-label": `Remove ${entry.name}`,
            onclick: remove(entry),
          },
          "Remove",
        ),
    },
  ];

  function add(files) {
    const all = [...entries, ...files];
    for (const file of files) entries.push({ ...file, role: likelyRole(file, all) });
    picker.value = folderPicker.value = "";
    show();
  }
  const picker = h("input", {
    type: "file",
    multiple: true,
    onchange: () => add(picked(picker)),
  });
  const folderPicker = h("input", {
    type: "file",
    webkitdirectory: true,
    onchange: () => add(picked(folderPicker)),
  });
  const chooseFolder = h(
    "button",
    { type: "button", class: "quiet", onclick: () => folderPicker.click() },
    "Choose a folder",
  );
  const hover = (over) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", over);
    if (event.type === "drop") dropped(event.dataTransfer).then(add);
  };
  const zone = h(
    "label",
    { class: "drop", ondragover: hover(true), ondragleave: hover(false), ondrop: hover(false) },
    h("strong", {}, "Drop files or a folder here, or choose files"),
    h(
      "span",
      { class: "muted" },
      "An expression matrix and its clinical table, as you got them: TSV, CSV, Excel, GEO, cBioPortal, Xena, GCT, h5ad, RDS, RCC, counts, or a zip or tar of them.",
    ),
    picker,
  );
  show();
  return [zone, h("p", {}, chooseFolder), list];
}

async function uploaded(entries) {
  const holding = (role) => entries.filter((entry) => entry.role === role);
  if (!holding("expression_file").length) throw new Error("Add a file that holds the expression.");
  for (const [role, words] of Object.entries(ROLES)) {
    if (holding(role).length > 1 && !SEVERAL.includes(role)) {
      throw new Error(`Only one file can be “${words}”.`);
    }
  }
  for (const entry of entries) {
    entry.id ??= (await upload(entry.file, (share) => (entry.bar.value = share), entry.name)).id;
  }
  const used = Object.keys(ROLES).filter((role) => holding(role).length);
  const ids = (role) => holding(role).map(({ id }) => id);
  return Object.fromEntries(
    used.map((role) => [role, SEVERAL.includes(role) ? ids(role) : ids(role)[0]]),
  );
}

// An `earlier` dataset is replaced, unless an analysis rests on it.
export async function datasetForm(onRead, earlier) {
  const entries = earlier ? await filesOf(earlier) : [];
  const name = text("Name", {
    value: earlier?.name,
    maxlength: 200,
    placeholder: "The expression file's name",
  });
  const samples = choice(
    "The samples are",
    [
      ["", "Tell from the data"],
      ["one_per_patient", "Patients: keep one tumour sample of each"],
      ["all", "A designed experiment: keep them all"],
    ],
    { value: earlier?.options.keep_samples },
  );
  const options = remaining(await fieldsOf("ReadOptions"), ["keep_samples"], earlier?.options);

  async function read() {
    const chosen = { ...options.read(), keep_samples: samples.read() };
    const dataset = await post("datasets", {
      name: name.read(),
      ...(await uploaded(entries)),
      options: chosen,
    });
    if (earlier && !(await get("jobs", { dataset_id: earlier.id })).items.length) {
      await send("DELETE", `datasets/${earlier.id}`);
    }
    onRead(dataset);
  }
  return form(
    read,
    fileChooser(entries),
    h("div", { class: "fields" }, name.element, samples.element),
    h("details", { open: Boolean(earlier) }, h("summary", {}, "Reading options"), options.element),
    h(
      "div",
      { class: "submit" },
      h("button", { type: "submit", class: "primary" }, earlier ? "Read again" : "Read the files"),
    ),
  );
}
