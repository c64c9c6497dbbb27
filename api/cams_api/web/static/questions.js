// What each kind of job asks of the user. `given` holds the parameters of an earlier try.
// Each gives its `main` fields, and any `rare` ones that its schema alone cannot describe.

import { get } from "./api.js";
import { h } from "./dom.js";
import { choice, following, geneLists, group, text } from "./fields.js";
import { labelOf } from "./labels.js";
import { picker } from "./picker.js";
import { contents, counted } from "./words.js";

const DESIGN = "differential_expression";

const isAlike = (text, other) => text.toLowerCase() === other?.toString().toLowerCase();
const varies = ({ type }) => ["binary", "categorical", "numeric"].includes(type);
const isLevelled = ({ levels }) => levels.length > 1;
const isNumeric = (column) => column.distinct > 1 && column.minimum !== null;
const isTime = (column) => column.type === "numeric" && column.minimum >= 0;
const isShared = ({ distinct, missing }, samples) => distinct > 1 && distinct < samples - missing;
const isBatch = ({ distinct, missing }, samples) =>
  distinct > 1 && 2 * distinct <= samples - missing;

// Makes the fields that pick columns. A column that is in one of the `sole` roles is offered for
// no other. `searched` holds what a validation takes over from its search unless told otherwise.
function columnFields({ columns, reading }, given, { kind, sole, searched = {} }) {
  const made = {};
  const find = (name) =>
    columns.find((one) => one.name === name) ?? columns.find((one) => isAlike(one.name, name));
  const asSearched = (name) => searched[name] != null && `As in the search: ${searched[name]}`;

  function column(name, fits, { label, placeholder = "None", ...settings } = {}) {
    const offered = () => {
      const taken = sole.filter((role) => role !== name).flatMap((role) => made[role]?.read());
      return columns.map((one) => {
        const isTaken = taken.includes(one.name);
        const note = isTaken ? "It has another role." : contents(one);
        return { name: one.name, note, unfit: isTaken || !fits(one, reading.samples) };
      });
    };
    const shown = settings.many
      ? { placeholder: "Type to add a column", usual: searched[name] ?? [] }
      : { placeholder: asSearched(name) || placeholder };
    const all = { value: given[name], ...shown, ...settings };
    return (made[name] = picker(label ?? labelOf(name, kind), offered, all));
  }

  // A field about the values of the column in `role`. `build` is told if that is the search's.
  const ofValues = (role, name, build) =>
    following(made[role], (chosen, first) => {
      const found = find(chosen ?? searched[role]);
      const earlier = first ? given[name] : undefined;
      return found && isLevelled(found) ? build(found, earlier, chosen === undefined) : null;
    });

  // `settings(column)` gives the choice's `blank` words and the like, or null if it has no place.
  const level = (role, name, settings) =>
    ofValues(role, name, (found, earlier, inherited) => {
      const { blank, help, required, plain } = settings(found) ?? {};
      if (!blank) return null;
      const values = found.levels.map(({ value, count }) => [
        value,
        `${value}: ${counted(count, "sample")}`,
      ]);
      const isHere = values.some(([value]) => isAlike(value, searched[name]));
      const taken = isHere ? asSearched(name) : "As in the search, if that is plain";
      const options = [["", inherited ? taken : blank], ...values];
      const value = found.levels.find((one) => isAlike(one.value, earlier))?.value;
      const own = inherited ? { value } : { value: value ?? plain, required };
      return choice(labelOf(name, kind), options, { help, ...own });
    });

  return { column, ofValues, level };
}

const OUTCOME_ROLES = ["outcome", "time", "censor_time"];
const SEARCH_HINT = "Type to find a column";

function outcomeFields({ column, ofValues, level }, required) {
  const outcome = column("outcome", varies, { placeholder: SEARCH_HINT, required });
  const event = level("outcome", "event", ({ type, event }) => ({
    blank: type === "numeric" ? "None: the outcome is a number" : "Choose the event",
    help: "The unfavourable value, such as relapse or death.",
    required: type !== "numeric",
    plain: event,
  }));
  const reference = level("outcome", "reference", ({ type }) => ({
    blank: type !== "binary" && "No value in particular",
    help: "The value that marks no event, such as living.",
  }));
  const ways = [
    ["", "Decide where it is plain"],
    ["censor", "Censor them: no event"],
    ["event", "Count them as the event"],
    ["drop", "Leave them out"],
  ];
  const others = ofValues("outcome", "others", ({ type }, value) => {
    const help = "Such as deaths of other causes.";
    return type === "binary" ? null : choice(labelOf("others"), ways, { help, value });
  });
  return {
    outcome,
    event,
    reference,
    others,
    time: column("time", isTime, {
      help: "The time to the event or the last follow-up, for a survival analysis.",
    }),
    censor_time: column("censor_time", isTime, {
      placeholder: "The same column",
      help: "If only the events have a survival time. The GDC's two columns are combined anyway.",
    }),
    covariates: column("covariates", varies, {
      many: true,
      help: "Known predictors, such as age or stage.",
    }),
    strata: column("strata", isBatch, {
      many: true,
      help: "Batches or sites, within which patients are compared. Pooled studies are strata anyway.",
    }),
  };
}

const treatmentFields = ({ column, level }) => ({
  treatment: column("treatment", isLevelled, {
    help: "Each patient's arm, to ask who benefits. The answer is causal only if it was randomised.",
  }),
  control: level("treatment", "control", () => ({
    blank: "Choose the control",
    help: "Effects are measured from it.",
    required: true,
  })),
  treated: level("treatment", "treated", ({ levels }) => ({
    blank: levels.length > 2 && "Choose the arm to compare",
    required: true,
  })),
});

// Pooled studies may each name and code the outcome in their own way.
function byStudy(dataset, given = {}) {
  const { reading } = dataset;
  if (!reading.studies.length) return null;
  const placeholder = "As above";
  const fields = reading.studies.map(({ name }) => {
    const own = given[name] ?? {};
    const { column } = columnFields(dataset, own, { sole: OUTCOME_ROLES });
    const factor = { type: "number", step: "any", min: 1e-6, max: 1e6, placeholder: 1 };
    const asked = group({
      outcome: column("outcome", varies, { label: `${name}: outcome`, placeholder }),
      event: text(`${name}: event`, { value: own.event, placeholder }),
      time: column("time", isTime, { label: `${name}: survival time`, placeholder }),
      time_factor: text(`${name}: multiply its times by`, { value: own.time_factor, ...factor }),
    });
    const read = () => Object.entries({ ...own, ...asked.read() }).filter(([, value]) => value);
    return { name, element: asked.element, read };
  });
  const element = h(
    "details",
    { open: Object.keys(given).length > 0 },
    h("summary", {}, labelOf("by_study")),
    h("small", {}, "For a study that has another outcome column, event code or unit of time."),
    fields.map((field) => field.element),
  );
  const filled = () => fields.filter(({ read }) => read().length);
  const all = () => filled().map(({ name, read }) => [name, Object.fromEntries(read())]);
  return { element, read: () => (filled().length ? Object.fromEntries(all()) : undefined) };
}

const lists = (name, given, help) => geneLists(labelOf(name), { help, value: given[name] });

function searchFields(dataset, given) {
  const make = columnFields(dataset, given, { sole: OUTCOME_ROLES });
  const main = group({
    ...outcomeFields(make, true),
    by_study: byStudy(dataset, given.by_study),
    study:
      !dataset.reading.studies.length &&
      make.column("study", isLevelled, {
        placeholder: "One study",
        help: "If this matrix holds several studies. Patients are compared within each.",
      }),
    ...treatmentFields(make),
    groups: make.column("groups", isLevelled, {
      many: true,
      help: "Known subtypes, such as ER status. They are tested and reported first.",
    }),
    signatures: lists(
      "signatures",
      given,
      "A GMT file of gene lists, each to be tested inside and outside the groups.",
    ),
  });
  const help = "Further groups to test, as a GMT file with sample ids in place of genes.";
  return { main, rare: { patient_groups: lists("patient_groups", given, help) } };
}

async function programField({ subtype_id: id, program }) {
  const tested = id ? (await get(`subtypes/${encodeURIComponent(id)}`)).interactions : [];
  if (!tested.length) return null;
  const options = tested.map((row) => [row.program, `${row.program}: ${row.verdict}`]);
  return choice("Program", [["", "Its best finding or hypothesis"], ...options], {
    help: "Its effect inside the subtype is tested against that outside.",
    value: program,
  });
}

// The search's own choices, to show in the fields that are left as they are.
async function searchedBy({ model, subtype_id, source_job_id }) {
  if (model) {
    const { column: treatment, control, treated } = model.treatment ?? {};
    return { ...model.outcome, treatment, control, treated };
  }
  const id = source_job_id ?? subtype_id.split("-")[0];
  return (await get(`jobs/${encodeURIComponent(id)}`)).parameters;
}

async function validationFields(dataset, given) {
  const searched = await searchedBy(given);
  const make = columnFields(dataset, given, { sole: OUTCOME_ROLES, searched });
  const main = group({
    ...outcomeFields(make),
    by_study: byStudy(dataset, given.by_study),
    ...(searched.treatment && treatmentFields(make)),
    program: await programField(given),
    signatures: lists("signatures", given, "A GMT file of gene lists, to judge beside the model."),
  });
  return { main };
}

function designFields(dataset, given) {
  const { columns, reading, gene_sets } = dataset;
  const sole = ["treatment", "time", "block", "covariates", "term"];
  const { column, level, ofValues } = columnFields(dataset, given, { kind: DESIGN, sole });
  const treatment = column("treatment", isLevelled, { placeholder: SEARCH_HINT });
  const term = column("term", isNumeric, {
    many: true,
    help: "Such as dose. Their slopes are clustered; without a treatment, they are what is tested.",
  });
  const requireOne = () => (treatment.element.querySelector("input").required = !term.read());
  term.element.addEventListener("change", requireOne);
  requireOne();
  const clustering = [
    ["", "Yes: the gene list, then clusters"],
    ["false", "No: the gene list alone, at once"],
  ];
  const clusters = choice(labelOf("clusters"), clustering, {
    value: given.clusters,
    help: !gene_sets && "To test gene sets too, add a GMT file to the dataset.",
  });
  const main = group({
    treatment,
    reference: level("treatment", "reference", () => ({
      blank: "The control, or else the first",
      help: "Effects are measured from it.",
    })),
    time: column("time", isLevelled, { help: "For a time course." }),
    block: column("block", isBatch, { many: true, help: "Batches that several samples share." }),
    covariates: column("covariates", varies, { many: true, help: "Such as age." }),
    clusters: { ...clusters, read: () => clusters.read() && false },
  });

  const someOf = (role, name, help) =>
    ofValues(role, name, ({ levels }, value) => {
      const all = levels.map((one) => ({ name: one.value, note: counted(one.count, "sample") }));
      return picker(labelOf(name), () => all, { many: true, help, value: value?.map(String) });
    });
  const subjects = [
    { name: "none", note: "All samples are independent" },
    ...columns
      .filter((one) => isShared(one, reading.samples))
      .map((one) => ({ name: one.name, note: contents(one) })),
  ];
  const rare = {
    subject: picker(labelOf("subject"), () => subjects, {
      value: given.subject,
      placeholder: "Found by its name",
      help: "The column of patients, donors or animals that gave several samples.",
    }),
    term,
    between: someOf("treatment", "between", "Test only these treatments, two or more."),
    differ_at: someOf("time", "differ_at", "Test only these times."),
    alike_at: someOf("time", "alike_at", "The treatments must also be alike at these times."),
  };
  return { main, rare };
}

// `unasked` are the parameters that have a place only where `ask` gives them a field.
export const QUESTIONS = {
  subtype_search: {
    title: "Find subtypes",
    summary: "Groups of patients inside which genes predict an outcome.",
    model: "SearchParameters",
    noun: "Patient",
    ask: searchFields,
    unasked: ["study"],
  },
  [DESIGN]: {
    title: "Differential expression",
    summary: "Test and cluster genes in a replicated experiment.",
    model: "DifferentialParameters",
    noun: "Sample",
    ask: designFields,
  },
  validation: {
    model: "ValidationParameters",
    noun: "Patient",
    ask: validationFields,
    unasked: ["model", "program", "treatment", "control", "treated"],
  },
};
