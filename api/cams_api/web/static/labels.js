// What the screen calls the API's parameters and options, in forms, messages and lists alike.

const LABELS = {
  reference: "Compared with",
  others: "Other values",
  time: "Survival time",
  censor_time: "Last follow-up",
  covariates: "Adjust for",
  by_study: "Outcomes by study",
  control: "Control arm",
  treated: "Treated arm",
  groups: "Your own groups",
  patient_groups: "Your own lists of patients",
  signatures: "Your own signatures",
  block: "Blocks",
  subject: "Subjects",
  term: "Numeric terms",
  clusters: "Cluster the genes",
  fdr: "FDR",
  subtype_id: "Subtype",
  source_job_id: "Search",
  keep_samples: "The samples are",
};
const IN_A_DESIGN = { time: "Time", reference: "Reference" };

export const labelOf = (name, kind) =>
  (kind === "differential_expression" && IN_A_DESIGN[name]) ||
  LABELS[name] ||
  name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

const OF_SEVERAL = /^The field '(?:parameters|options)' is not valid\. /;
const NAMED =
  /the option (\w+) \(--[\w-]+\)|The (?:field|parameter) '(?:parameters\.|options\.)?(\w+)[^']*'/;
// A rule about several parameters quotes their bare names.
const BARE = new RegExp(`${NAMED.source}|(?<!column )'(\\w+)'`);

// The server names parameters for programs and commands. This puts `show(name)` in their place.
export function withLabels(message, show) {
  const pattern = OF_SEVERAL.test(message) ? BARE : NAMED;
  const parts = [];
  let rest = message.replace(OF_SEVERAL, "");
  for (let match; (match = pattern.exec(rest)); rest = rest.slice(match.index + match[0].length))
    parts.push(rest.slice(0, match.index), show(match.slice(1).find(Boolean)));
  return [...parts, rest];
}

// A parameter's value in a few words.
export function valueWords(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (value === null || value.length === 0) return "none";
  if (Array.isArray(value)) return value.join(", ");
  if (typeof value !== "object") return String(value);
  const parts = Object.entries(value).map(
    ([name, inner]) => `${name} (${Array.isArray(inner) ? inner.length : settingWords(inner)})`,
  );
  const more = parts.length > 4 ? ` and ${parts.length - 4} more` : "";
  return parts.slice(0, 4).join(", ") + more || "none";
}

const settingWords = (settings) =>
  Object.entries(settings)
    .map(([name, value]) => `${labelOf(name).toLowerCase()} ${valueWords(value)}`)
    .join(", ");
