// What each kind of job asks of the user. `given` holds the parameters of an earlier try.

import { get } from "./api.js";
import { h } from "./dom.js";
import { choice, choices, following, geneLists, group, text } from "./fields.js";
import { contents, counted } from "./words.js";

const FEW = ["binary", "categorical"];
const ofType = (columns, ...types) => columns.filter(({ type }) => types.includes(type));
const names = (columns) => columns.map(({ name }) => name);
const levelled = (columns) => columns.filter(({ levels }) => levels.length > 1);

function column(label, columns, blank, settings) {
  const options = columns.map((one) => [one.name, `${one.name}: ${contents(one)}`]);
  return choice(label, [["", blank], ...options], settings);
}

function level(label, { levels }, blank, settings) {
  const options = levels.map(({ value, count }) => [
    value,
    `${value}: ${counted(count, "sample")}`,
  ]);
  return choice(label, [["", blank], ...options], settings);
}

function outcomeFields(columns, given, blank, required) {
  const usable = ofType(columns, ...FEW, "numeric");
  const outcome = column("Outcome", usable, blank, { value: given.outcome, required });
  const ofOutcome = (build) =>
    following(outcome, (name, first) => {
      const chosen = levelled(usable).find((one) => one.name === name);
      return chosen && build(chosen, first ? given : {});
    });
  const event = ofOutcome((chosen, earlier) => {
    const needed = chosen.type !== "numeric";
    return level("Event", chosen, needed ? "Choose the event" : "None: the outcome is a number", {
      help: "The unfavourable value, such as relapse or death.",
      value: earlier.event ?? chosen.event,
      required: needed,
    });
  });
  const reference = ofOutcome((chosen, earlier) => {
    if (chosen.type === "binary") return null;
    return level("Compared with", chosen, "No value in particular", {
      help: "The value that marks no event, such as living.",
      value: earlier.reference,
    });
  });
  const others = ofOutcome((chosen, earlier) => {
    if (chosen.type === "binary") return null;
    const ways = [
      ["", "Decide where it is plain"],
      ["censor", "Censor them: no event"],
      ["event", "Count them as the event"],
      ["drop", "Leave them out"],
    ];
    return choice("Other values", ways, {
      help: "Such as deaths of other causes.",
      value: earlier.others,
    });
  });
  const time = column("Survival time", ofType(columns, "numeric"), "None", {
    help: "The time to the event or the last follow-up, for a survival analysis.",
    value: given.time,
  });
  const censor_time = column("Last follow-up", ofType(columns, "numeric"), "The same column", {
    help: "If only the events have a survival time. The GDC's two columns are combined anyway.",
    value: given.censor_time,
  });
  const covariates = choices("Adjust for", names(usable), {
    help: "Known predictors, such as age or stage.",
    value: given.covariates,
  });
  const strata = choices("Strata", names(levelled(columns)), {
    help: "Patients are compared within each. Matrices that came together are strata anyway.",
    value: given.strata,
  });
  return { outcome, event, reference, others, time, censor_time, covariates, strata };
}

// Unticked boxes could mean "none" or "as in the search", so a validation asks which.
function inherited(label, options, help, value) {
  const modes = [
    ["", "As in the search"],
    ["none", "Nothing"],
    ["own", "These columns"],
  ];
  const mode = choice(label, modes, { help, value: value && (value.length ? "own" : "none") });
  const boxes = following(mode, (chosen) =>
    chosen === "own" ? choices(`${label}: columns`, options, { value: value ?? [] }) : null,
  );
  return {
    element: h("div", { class: "inline" }, mode.element, boxes.element),
    read: () => mode.read() && (boxes.read() ?? []),
  };
}

async function programField({ subtype_id: id, program }) {
  const tested = id ? (await get(`subtypes/${encodeURIComponent(id)}`)).interactions : [];
  if (!tested.length) return { element: null, read: () => undefined };
  const options = tested.map((row) => [row.program, `${row.program}: ${row.verdict}`]);
  return choice("Program", [["", "Its best finding or hypothesis"], ...options], {
    help: "Its effect inside the subtype is tested against that outside.",
    value: program,
  });
}

async function validationFields(columns, given) {
  const fields = outcomeFields(columns, given, "As in the search, if it is here");
  fields.time.element.querySelector("option").text = "As in the search";
  const usable = names(ofType(columns, ...FEW, "numeric"));
  return {
    program: await programField(given),
    ...fields,
    covariates: inherited("Adjust for", usable, "Such as age or stage.", given.covariates),
    strata: inherited("Strata", names(levelled(columns)), "Batches or studies.", given.strata),
    signatures: geneLists("Signatures", {
      help: "A GMT file of your own gene lists, to judge beside the model.",
      value: given.signatures,
    }),
    ...treatmentFields(columns, given, "As in the search"),
  };
}

function treatmentFields(columns, given, blank) {
  const usable = levelled(columns);
  const treatment = column("Treatment", usable, blank, {
    help: "Each patient's arm, to ask who benefits. The answer is causal only if it was randomised.",
    value: given.treatment,
  });
  const ofTreatment = (build) =>
    following(treatment, (name, first) => {
      const chosen = usable.find((one) => one.name === name);
      return chosen && build(chosen, first ? given : {});
    });
  const control = ofTreatment((chosen, earlier) =>
    level("Control arm", chosen, "Choose the control", {
      help: "Effects are measured from it.",
      value: earlier.control,
      required: true,
    }),
  );
  const treated = ofTreatment((chosen, earlier) => {
    if (chosen.levels.length === 2) return null;
    return level("Treated arm", chosen, "Choose the arm to compare", {
      value: earlier.treated,
      required: true,
    });
  });
  return { treatment, control, treated };
}

// Pooled studies may each name and code the outcome in their own way.
function studyFields(columns, given, { reading }) {
  if (!reading.studies.length) {
    const help = "If this matrix holds several studies. Patients are compared within each.";
    return { study: column("Study", levelled(columns), "One study", { help, value: given.study }) };
  }
  const same = "As above";
  const fields = reading.studies.map(({ name }) => {
    const own = given.by_study?.[name] ?? {};
    const numeric = ofType(columns, "numeric");
    const factor = { type: "number", step: "any", value: own.time_factor, placeholder: 1 };
    const asked = group({
      outcome: column(`${name}: outcome`, levelled(columns), same, { value: own.outcome }),
      event: text(`${name}: event`, { value: own.event, placeholder: same }),
      time: column(`${name}: survival time`, numeric, same, { value: own.time }),
      time_factor: text(`${name}: multiply its times by`, factor),
    });
    const read = () => Object.entries({ ...own, ...asked.read() }).filter(([, value]) => value);
    return { name, element: asked.element, read };
  });
  const element = h(
    "details",
    { open: Object.keys(given.by_study ?? {}).length > 0 },
    h("summary", {}, "A study has another outcome column or coding"),
    fields.map((field) => field.element),
  );
  const filled = () => fields.filter(({ read }) => read().length);
  const read = () =>
    Object.fromEntries(filled().map(({ name, read }) => [name, Object.fromEntries(read())]));
  return { study: { element: null, read: () => undefined }, by_study: { element, read } };
}

function designFields(columns, given) {
  const factors = levelled(columns);
  const treatment = column("Treatment", factors, "Choose a column", {
    value: given.treatment,
    required: true,
  });
  const reference = following(treatment, (name, first) => {
    const chosen = factors.find((one) => one.name === name);
    const settings = { help: "Effects are measured from it.", value: first && given.reference };
    return chosen && level("Reference", chosen, "The control, or else the first", settings);
  });
  const time = column("Time", factors, "None", { help: "For a time course.", value: given.time });
  const block = choices("Blocks", names(ofType(columns, ...FEW, "text", "numeric")), {
    help: "Batches that several samples share. A column of subjects is found by its name.",
    value: given.block,
  });
  const covariates = choices("Adjust for", names(ofType(columns, ...FEW, "numeric")), {
    help: "Such as age.",
    value: given.covariates,
  });
  return { treatment, reference, time, block, covariates };
}

export const QUESTIONS = {
  subtype_search: {
    title: "Find subtypes",
    summary: "Groups of patients inside which genes predict an outcome.",
    model: "SearchParameters",
    ask: (columns, given, dataset) =>
      group({
        ...outcomeFields(columns, given, "Choose a column", true),
        ...studyFields(columns, given, dataset),
        ...treatmentFields(columns, given, "None"),
        groups: choices("Your own groups", names(levelled(columns)), {
          help: "Known subtypes, such as ER status. They are tested and reported first.",
          value: given.groups,
        }),
        signatures: geneLists("Your own signatures", {
          help: "A GMT file of gene lists, each to be tested inside and outside the groups.",
          value: given.signatures,
        }),
      }),
  },
  differential_expression: {
    title: "Differential expression",
    summary: "Test and cluster genes in a replicated experiment.",
    model: "DifferentialParameters",
    ask: (columns, given) => group(designFields(columns, given)),
  },
  validation: {
    title: "Validate",
    summary: "Look for a subtype among these patients.",
    model: "ValidationParameters",
    ask: async (columns, given) => group(await validationFields(columns, given)),
  },
};
