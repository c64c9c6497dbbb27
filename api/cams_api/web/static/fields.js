// Form fields. Each has an `element` and `read()`, which is undefined while the default holds.
// Some can `showDefault(value)`, since a preset changes what an empty field stands for.

import { fill, h } from "./dom.js";
import { labelOf, valueWords } from "./labels.js";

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

// Boxes that show the default until one of them is changed.
function choices(label, names, { help, value }) {
  const onchange = () => (value = boxes.filter((box) => box.checked).map((box) => box.value));
  const boxes = names.map((name) => h("input", { type: "checkbox", value: name, onchange }));
  const tick = (ticked) => boxes.forEach((box) => (box.checked = ticked.includes(box.value)));
  const list = h(
    "div",
    { class: "boxes" },
    boxes.map((box) => h("label", {}, box, box.value)),
  );
  if (value) tick(value);
  const element = h(
    "fieldset",
    { class: "field" },
    h("legend", {}, label),
    list,
    h("small", {}, help),
  );
  return { element, read: () => value, showDefault: tick };
}

function typed(label, attributes, help, parse, tag = "input") {
  const input = h(tag, attributes, tag === "textarea" && attributes.value);
  const read = () => (input.value.trim() ? parse(input.value.trim()) : undefined);
  const showDefault = (usual) => (input.placeholder = usual ?? "");
  return { element: labelled(label, input, help), read, showDefault };
}

export const text = (label, { help, ...attributes } = {}) => typed(label, attributes, help, String);

// A GMT file, as lists of genes by name. Lists of an earlier try have no file, so all are named.
export function geneLists(label, { help, value } = {}) {
  const input = h("input", { type: "file" });
  const element = labelled(label, input, help);
  const held = h("small");
  const remove = h("button", { type: "button", class: "quiet", onclick: () => take() }, "Remove");
  const show = (isHeld) => fill(held, isHeld && [value && valueWords(value), " ", remove]);
  async function take(file) {
    const lines = ((await file?.text()) ?? "").split(/[\r\n]+/);
    const rows = lines.map((line) => line.split("\t").map((cell) => cell.trim()));
    const lists = rows.filter(([name]) => name && !name.startsWith("#"));
    const entries = lists.map(([name, , ...genes]) => [name, genes.filter(Boolean)]);
    let fault = "";
    if (new Map(entries).size < entries.length)
      fault = "Two lists in this file have the same name.";
    if (file && !(entries.length && entries.every(([, genes]) => genes.length)))
      fault = "Each line of a GMT file has a name, a description and its members, parted by tabs.";
    input.setCustomValidity(fault);
    value = file && !fault ? Object.fromEntries(entries) : undefined;
    if (!file) input.value = "";
    show(file);
    element.dispatchEvent(new Event("change", { bubbles: true }));
  }
  input.addEventListener("change", () => take(input.files[0]));
  input.after(show(value));
  return { element, read: () => value };
}

function numberField(label, rule, help, value) {
  const { exclusiveMinimum: above, exclusiveMaximum: below } = rule;
  const limits = { min: rule.minimum ?? above, max: rule.maximum ?? below };
  // A number field knows no open interval.
  function oninput({ target }) {
    const side = target.valueAsNumber <= above ? `above ${above}` : `below ${below}`;
    const isOut = target.valueAsNumber <= above || target.valueAsNumber >= below;
    target.setCustomValidity(isOut ? `Value must be ${side}.` : "");
  }
  const step = rule.type === "number" ? "any" : 1;
  return typed(label, { type: "number", step, value, oninput, ...limits }, help, Number);
}

function optionField(label, all, help, value) {
  const words = (one) => valueWords(one).replaceAll("_", " ");
  const options = all.filter((one) => one !== "default").map((one) => [String(one), words(one)]);
  const { element, read } = choice(label, [["", "default"], ...options], { help, value });
  const showDefault = (usual) => {
    const isTold = ![null, undefined, "default"].includes(usual);
    element.querySelector("option").text = isTold ? `default (${words(usual)})` : "default";
  };
  return { element, showDefault, read: () => all.find((one) => String(one) === read()) };
}

// The field for one property of the API's description.
function described(name, property, value) {
  const rule = property.anyOf?.find(({ type }) => type !== "null") ?? property;
  const [label, help] = [labelOf(name), property.description];
  if (rule.enum || rule.type === "boolean")
    return optionField(label, rule.enum ?? [true, false], help, value);
  if (rule.type === "integer" || rule.type === "number")
    return numberField(label, rule, help, value);
  if (rule.type !== "array") return text(label, { help, value, maxlength: rule.maxLength });
  if (rule.items.enum) return choices(label, rule.items.enum, { help, value });
  if (rule.items.type === "integer") {
    const shown = { value: value?.join(", "), pattern: "[\\d\\s,]*", title: "Such as 2, 4, 8" };
    return typed(label, shown, help, (all) => all.match(/\d+/g)?.map(Number));
  }
  const shown = { rows: 2, value: value?.join("\n") ?? "" };
  return typed(
    label,
    shown,
    `${help} One on each line.`,
    (all) => all.split(/\s*\n\s*/),
    "textarea",
  );
}

// Fields for all the properties but `except`, so that every option of the API is in the app too.
// Those in `own` are taken as they are.
export function remaining(properties, except, values = {}, own = {}) {
  const wanted = Object.entries(properties).filter(([name]) => !except.includes(name));
  const field = (name, rule) =>
    own[name] ?? (rule.type !== "object" && described(name, rule, values[name]));
  const fields = group(Object.fromEntries(wanted.map(([name, rule]) => [name, field(name, rule)])));
  fields.showDefaults(Object.fromEntries(wanted.map(([name, rule]) => [name, rule.default])));
  return fields;
}

// `fields` are by the API's names, under which messages find them. Any that is null has no place.
export function group(fields) {
  const entries = Object.entries(fields).filter(([, field]) => field);
  for (const [name, { element }] of entries) element.dataset.name = name;
  return {
    element: h(
      "div",
      { class: "fields" },
      entries.map(([, field]) => field.element),
    ),
    read: () => Object.fromEntries(entries.map(([name, field]) => [name, field.read()])),
    showDefaults(defaults) {
      for (const [name, field] of entries)
        if (field.read() === undefined) field.showDefault?.(defaults[name]);
    },
  };
}

// A field that is built anew from another's value whenever that changes.
export function following(leader, build) {
  let field = build(leader.read(), true);
  const element = h("div", { class: "inline" }, field?.element);
  leader.element.addEventListener("change", () => {
    field = build(leader.read(), false);
    fill(element, field?.element);
  });
  return { element, read: () => field?.read() };
}
