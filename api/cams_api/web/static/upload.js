// The form that turns files into a dataset, or reads a dataset's files again in another way.

import { everything, fieldsOf, get, post, send, upload } from "./api.js";
import { fill, form, goAfter, h } from "./dom.js";
import { choice, group, remaining, text } from "./fields.js";
import { dropped, picked } from "./folders.js";
import { labelOf } from "./labels.js";
import { plainTable } from "./table.js";
import { fileSize } from "./words.js";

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
  const list = h("div", { class: "stacked" });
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
    { heading: "Size", numeric: true, cell: ({ size }) => fileSize(size) },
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
  return h("fieldset", {}, zone, h("p", {}, chooseFolder), list);
}

// Adds the id of each new upload to `loose`.
async function uploaded(entries, loose) {
  const holding = (role) => entries.filter((entry) => entry.role === role);
  if (!holding("expression_file").length) throw new Error("Add a file that holds the expression.");
  for (const [role, words] of Object.entries(ROLES)) {
    if (holding(role).length > 1 && !SEVERAL.includes(role)) {
      throw new Error(`Only one file can be “${words}”.`);
    }
  }
  for (const entry of entries.filter(({ id }) => !id)) {
    entry.id = (await upload(entry.file, (share) => (entry.bar.value = share), entry.name)).id;
    loose.add(entry.id);
  }
  const used = Object.keys(ROLES).filter((role) => holding(role).length);
  const ids = (role) => holding(role).map(({ id }) => id);
  return Object.fromEntries(
    used.map((role) => [role, SEVERAL.includes(role) ? ids(role) : ids(role)[0]]),
  );
}

// The reading goes on without the browser, so a lost connection only delays the answer.
export async function whenRead(dataset, signal) {
  for (let pause = 100; dataset.state === "reading"; pause = Math.min(1.3 * pause, 2000)) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    dataset = await get(`datasets/${dataset.id}`, {}, signal).catch((error) => {
      if (error.status === 0 || error.status > 500) return dataset;
      throw error;
    });
  }
  return dataset;
}

// A name for a further reading that its `relatives` do not have.
function numbered(name, relatives) {
  const stem = name.replace(/ \(reading \d+\)$/, "").slice(0, 180);
  for (let count = 2; relatives.some((other) => other.name === name); count++)
    name = `${stem} (reading ${count})`;
  return name;
}

// The earlier dataset goes only once the new one is read, and not if an analysis rests on it. Up to
// then the new one has a name of its own, so that no interruption leaves two that look alike.
async function readAgain(earlier, request, create) {
  const path = `datasets/${earlier.id}`;
  const relatives = [earlier, ...(await get(`${path}/deletion`)).kept_by];
  const made = await whenRead(
    await create({ ...request, name: numbered(request.name, relatives) }),
  );
  if (made.state === "failed" && earlier.state === "ready") {
    await send("DELETE", `datasets/${made.id}`);
    return { refusal: `${made.error}\nThe dataset stays as it was.` };
  }
  if ((await get(`${path}/deletion`)).jobs.length) return made;
  await send("DELETE", path);
  return send("PATCH", `datasets/${made.id}`, { body: { name: request.name } });
}

const KEEPING = [
  ["", "Tell from the data"],
  ["one_per_patient", "One per patient: keep one tumour sample of each"],
  ["all", "All: a designed experiment, keep every sample"],
];

// `placeFor(dataset)` is where the user goes next. An `earlier` dataset is to be read again.
export async function datasetForm(placeFor, signal, earlier) {
  const entries = earlier ? await filesOf(earlier) : [];
  const fileName = () => entries.find(({ role }) => role === "expression_file")?.name;
  const main = group({
    // A name that only repeats the file's follows the file.
    name: text("Name", {
      maxlength: 200,
      value: earlier?.name !== fileName() && earlier.name,
      placeholder: "The expression file's name",
    }),
    keep_samples: choice(labelOf("keep_samples"), KEEPING, {
      value: earlier?.options.keep_samples,
    }),
  });
  const more = remaining(await fieldsOf("ReadOptions"), ["keep_samples"], earlier?.options);
  const chooser = fileChooser(entries);
  const status = h("span", { role: "status" });

  // Uploads that no dataset has taken serve the next try, and are deleted when the user leaves.
  const loose = new Set();
  function tidy() {
    if (!signal.aborted || chooser.disabled) return;
    for (const id of loose) send("DELETE", `files/${id}`).catch(() => {});
  }
  signal.addEventListener("abort", tidy);
  async function create(request) {
    const dataset = await post("datasets", request);
    for (const { id } of entries) loose.delete(id);
    return dataset;
  }

  async function read() {
    const { name = fileName(), keep_samples } = main.read();
    const options = { ...more.read(), keep_samples };
    fill(status, "Uploading…");
    const request = { name, options, ...(await uploaded(entries, loose)) };
    fill(status, "Reading the files…");
    const dataset = await (earlier ? readAgain(earlier, request, create) : create(request));
    if (!dataset.refusal) return placeFor(dataset);
    for (const entry of entries) if (entry.file) entry.id = null; // They went with the failed try.
    throw new Error(dataset.refusal);
  }
  async function submit() {
    const warn = (event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    chooser.disabled = true;
    await goAfter(read(), `${fileName()} is uploaded.`).finally(() => {
      removeEventListener("beforeunload", warn);
      chooser.disabled = false;
      fill(status);
      tidy();
    });
  }

  const replacing =
    "The new reading replaces this one once it has succeeded. If this one has analyses, it stays " +
    "for them, and the new one is added under a name of its own.";
  const words = earlier ? "Read again" : "Read the files";
  return form(
    submit,
    chooser,
    main.element,
    h(
      "details",
      { open: earlier?.state === "failed" },
      h("summary", {}, "Reading options"),
      more.element,
    ),
    earlier?.state === "ready" && h("p", { class: "muted" }, replacing),
    h("div", { class: "submit" }, h("button", { type: "submit", class: "primary" }, words), status),
  );
}
