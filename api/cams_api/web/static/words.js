// Numbers, times and states as the app words them.

import { h } from "./dom.js";

const orAbsent = (format) => (value) => (value == null ? "–" : format(value));

export const number = orAbsent((value) => value.toLocaleString("en"));
export const decimal = orAbsent((value) =>
  value
    .toFixed(2)
    .replace(/^-(?=0\.00)/, "")
    .replace("-", "−"),
);
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const fileSize = (bytes) => `${number(Math.ceil(bytes / 1000))} kB`;

// As in reports, rounding never makes a p-value the 0.05 or 0.1 that it is not.
export const pValue = orAbsent((value) => {
  if (value < 1e-4) return value < 1e-300 ? "<1e-300" : value.toExponential(1);
  const rounded = Number(value.toPrecision(2));
  return String([0.05, 0.1].includes(rounded) ? Number(value.toPrecision(3)) : rounded);
});

export const moment = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export function duration(seconds) {
  if (seconds < 90) return counted(Math.ceil(seconds), "second");
  if (seconds < 5400) return counted(Math.round(seconds / 60), "minute");
  return counted(Math.round(seconds / 3600), "hour");
}

// The style of each verdict, and its words where they differ from its name.
const VERDICTS = {
  subtype_specific: ["specific", "subtype found"],
  subtype_dependent: ["differs", "depends on the subtype"],
  differs: ["differs"],
  subtype_associated: ["associated", "a lead only"],
  cohort_wide: ["associated", "cohort-wide, no subtype"],
  none: ["", "nothing found"],
  differential: ["specific", "genes found"],
  prognostic: ["specific"],
  predictive: ["specific", "prognostic"], // Jobs of version 0.1.0.
  not_shown: ["", "not shown to be prognostic"],
  too_few: ["", "too few patients"],
  replicated: ["specific"],
  not_replicated: ["", "not shown to replicate"],
  subtype_only: ["associated", "prognosis not confirmed"],
  failed: ["failed"],
  queued: ["unfinished"],
};

export const tag = (style, text) => h("span", { class: `tag ${style}` }, text);

export function jobState({ state, verdict, progress }) {
  if (state === "running") return tag("unfinished", `running, ${Math.floor(100 * progress)}%`);
  const word = verdict ?? state;
  const [style = "", text = word.replaceAll("_", " ")] = VERDICTS[word] ?? [];
  return tag(style, text);
}

export const isUnfinished = (job) => ["queued", "running"].includes(job.state);

export function geneName({ gene, symbol }) {
  return symbol && symbol !== gene ? [symbol, " ", h("span", { class: "muted" }, gene)] : gene;
}

// What a clinical column holds, such as "no 35, yes 65; 28 missing".
export function contents(column) {
  let values = counted(column.distinct, "different value");
  if (column.type === "numeric" && column.distinct > 5) {
    values = `numbers from ${column.minimum} to ${column.maximum}`;
  } else if (column.levels.length && column.levels.length <= 6) {
    values = column.levels.map(({ value, count }) => `${value} (${number(count)})`).join(", ");
  }
  const [stray] = Object.entries(column.not_numbers ?? {});
  if (stray) values += `, but sample ${stray[0]} has “${stray[1]}”`;
  return column.missing ? `${values}; ${number(column.missing)} missing` : values;
}
