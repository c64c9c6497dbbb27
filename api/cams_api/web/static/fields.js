// Form fields. Each has an `element` and `read()`, which is undefined while the default holds.

import { h } from "./dom.js";

let made = 0;

export function labelled(label, control, help) {
  control.id = `field-${++made}`;
  const note = help && h("small", { id: `help-${made}` }, help.replaceAll("`", ""));
  if (note) control.setAttribute("aria-describedby", note.id);
  return h("div", { class: "field" }, h("label", { for: control.id }, label), control, note);
}

// `options` are pairs of a value and its words; the value "" stands for no choice.
export function choice(label, options, { help, value, required } = {}) {
  const offered = options.map(([one, text]) => new Option(text, one, false, one === String(value)));
  const select = h("select", { required }, offered);
  return { element: labelled(label, select, help), read: () => select.value || undefined };
}

export function choices(label, names, { help, value = [] } = {}) {
  const boxes = names.map((name) =>
    h("input", { type: "checkbox", value: name, checked: value.includes(name) }),
  );
  const list = h(
    "div",
    { class: "boxes" },
    boxes.map((box) => h("label", {}, box, box.value)),
  );
  const read = () => {
    const ticked = boxes.filter((box) => box.checked).map((box) => box.value);
    return ticked.length ? ticked : undefined;
  };
  const note = help && h("small", {}, help);
  return { element: h("fieldset", { class: "field" }, h("legend", {}, label), list, note), read };
}

function typed(label, attributes, help, parse, tag = "input") {
  const input = h(tag, attributes, tag === "textarea" && attributes.value);
  const read = () => (input.value.trim() ? parse(input.value.trim()) : undefined);
  return { element: labelled(label, input, help), read };
}

export const text = (label, { help, ...attributes } = {}) => typed(label, attributes, help, String);

// A GMT file, as lists of genes by name.
export function geneLists(label, { help, value } = {}) {
  const input = h("input", { type: "file" });
  const element = labelled(label, input, help);
  input.addEventListener("change", async () => {
    const lines = ((await input.files[0]?.text()) ?? "").split(/[\r\n]+/);
    const rows = lines.map((line) => line.split("\t").map((cell) => cell.trim()));
    const lists = rows.filter(([name]) => name && !name.startsWith("#"));
    const entries = lists.map(([name, , ...genes]) => [name, genes.filter(Boolean)]);
    value = entries.length ? Object.fromEntries(entries) : undefined;
    const repeated = Object.keys(value ?? {}).length < entries.length;
    input.setCustomValidity(repeated ? "Two lists in this file have the same name." : "");
    element.dispatchEvent(new Event("change", { bubbles: true }));
  });
  return { element, read: () => value };
}

// The field for one property of the API's description.
function described(name, property, value) {
  const rule = property.anyOf?.find(({ type }) => type !== "null") ?? property;
  const { description: help, default: usual } = property;
  const label = name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
  if (rule.enum || rule.type === "boolean") {
    const words = (one) => (rule.enum ? one.replaceAll("_", " ") : one ? "yes" : "no");
    const all = (rule.enum ?? [true, false])
      .filter((one) => one !== "default")
      .map((one) => [String(one), words(one)]);
    const first = [
      "",
      [null, undefined, "default"].includes(usual) ? "default" : `default (${words(usual)})`,
    ];
    const field = choice(label, [first, ...all], { help, value });
    return {
      ...field,
      read: () => field.read() && (rule.enum ? field.read() : field.read() === "true"),
    };
  }
  if (rule.type === "integer" || rule.type === "number") {
    const limits = {
      min: rule.minimum,
      max: rule.maximum,
      step: rule.type === "number" ? "any" : 1,
    };
    const shown = { value, placeholder: usual };
    return typed(label, { type: "number", ...limits, ...shown }, help, Number);
  }
  if (rule.type === "array" && rule.items.enum)
    return choices(label, rule.items.enum, {
      help: `${help} By default: ${usual.join(", ")}.`,
      value,
    });
  if (rule.type === "array") {
    const numeric = rule.items.type === "integer";
    const parse = (all) => (numeric ? all.split(/[\s,]+/).map(Number) : all.split(/\s*\n\s*/));
    const shown = { rows: 2, value: value?.join("\n") ?? "", placeholder: usual?.join(", ") };
    return typed(label, shown, numeric ? help : `${help} One on each line.`, parse, "textarea");
  }
  return text(label, { help, value });
}

// Fields for all the properties but `except`, so that every option of the API is in the app too.
export function remaining(properties, except, values = {}) {
  const wanted = ([name, { type }]) => !except.includes(name) && type !== "object";
  const entries = Object.entries(properties).filter(wanted);
  return group(Object.fromEntries(entries.map(([n, rule]) => [n, described(n, rule, values[n])])));
}

export function group(fields) {
  const entries = Object.entries(fields);
  return {
    element: h(
      "div",
      { class: "fields" },
      entries.map(([, field]) => field.element),
    ),
    read: () => Object.fromEntries(entries.map(([name, field]) => [name, field.read()])),
  };
}

// A field that is built anew from another's value whenever that changes.
export function following(leader, build) {
  let field = build(leader.read(), true);
  const element = h("div", { class: "inline" }, field?.element);
  leader.element.addEventListener("change", () => {
    field = build(leader.read(), false);
    element.replaceChildren(field?.element ?? "");
  });
  return { element, read: () => field?.read() };
}
