// A field whose values are found by typing a part of them. It is one stop for the Tab key.

import { fill, h } from "./dom.js";
import { labelled } from "./fields.js";

const MOST_SHOWN = 200;
const plain = (text) => text.toLowerCase().replace(/[\s_.-]+/g, " ");

const hasWords = (where, text) =>
  plain(text)
    .split(" ")
    .every((word) => plain(where).includes(word));

// The options whose name has every word that was typed come first, then those whose note has.
function matching(options, text) {
  const has = (where) => hasWords(where, text);
  const rank = ({ name, note }) =>
    [name === text, plain(name) === plain(text), has(name), has(`${name} ${note}`)].indexOf(true);
  return options.filter((one) => rank(one) >= 0).sort((a, b) => rank(a) - rank(b));
}

// `offered()` gives the options, each a `name` and a `note`; one that is `unfit` can be found but
// not chosen. With `many` the value is a list, and `usual` is the list that holds, and shows,
// until the user changes it.
export function picker(label, offered, { help, value, required, placeholder, many, usual = [] }) {
  let chosen = [value ?? usual].flat();
  let [shown, active] = [[], -1];
  const input = h("input", {
    role: "combobox",
    autocomplete: "off",
    spellcheck: "false",
    "aria-autocomplete": "list",
    required,
    placeholder,
  });
  const element = labelled(label, input, help);
  const list = h("ul", { role: "listbox", id: `${input.id}-list`, tabindex: -1 });
  const below = h("div", { class: "picked" });
  input.setAttribute("aria-controls", list.id);
  input.after(h("div", { class: "options" }, list), below);

  function chip(name) {
    const onclick = () => {
      set(chosen.filter((other) => other !== name));
      input.focus();
    };
    return h("button", { type: "button", "aria-label": `Remove ${name}`, onclick }, name);
  }

  function draw() {
    input.value = many ? "" : (chosen[0] ?? "");
    input.setCustomValidity("");
    const note = () => offered().find(({ name }) => name === chosen[0])?.note;
    fill(below, many ? chosen.map(chip) : chosen.length > 0 && h("small", {}, note()));
    close();
  }

  function set(names) {
    const changed = JSON.stringify(names) !== JSON.stringify(chosen);
    chosen = names;
    draw();
    if (!changed) return;
    value = many ? (chosen.length || usual.length ? chosen : undefined) : chosen[0];
    element.dispatchEvent(new Event("change", { bubbles: true }));
  }
  const choose = (name) => set(many ? [...chosen, name] : [name]);
  const free = () =>
    offered().filter(({ name, unfit }) => !unfit && !(many && chosen.includes(name)));

  function open(text) {
    const found = text ? matching(free(), text) : free();
    shown = found.slice(0, MOST_SHOWN);
    const option = ({ name, note }, i) =>
      h(
        "li",
        { role: "option", id: `${list.id}-${i}`, onclick: () => choose(name) },
        h("span", {}, name),
        h("small", {}, note),
      );
    const unfit = text
      ? matching(
          offered().filter((one) => one.unfit),
          text,
        ).slice(0, 3)
      : [];
    const remarks = [
      found.length > shown.length && "Type to find the others.",
      ...unfit.map(({ name, note }) => [`${name} cannot be used here`, h("small", {}, note)]),
      !found.length && !unfit.length && "Nothing was found.",
    ].filter(Boolean);
    fill(
      list,
      shown.map(option),
      remarks.map((remark) => h("li", { class: "muted" }, remark)),
    );
    list.hidden = false;
    input.ariaExpanded = true;
    // Enter and Tab take what is highlighted, so that is never a stand-in for what was meant.
    const isMeant = shown.length && hasWords(shown[0].name, text);
    highlight(text && isMeant && !unfit.some(({ name }) => plain(name) === plain(text)) ? 0 : -1);
  }

  function close() {
    list.hidden = true;
    input.ariaExpanded = false;
    highlight(-1);
  }

  function highlight(index) {
    active = index;
    for (const [i, option] of [...list.children].entries()) option.ariaSelected = i === active;
    input.setAttribute("aria-activedescendant", list.children[active]?.id ?? "");
    list.children[active]?.scrollIntoView({ block: "nearest" });
  }

  // Text that names no option is neither guessed at nor passed over: it holds the form up.
  function settle() {
    const text = input.value.trim();
    if (!text) return set(many ? chosen : []);
    if (!many && text === chosen[0]) return draw();
    const [best] = matching(free(), text);
    if (best && plain(best.name) === plain(text)) return choose(best.name);
    close();
    input.setCustomValidity("Choose from the list, or empty the field.");
    element.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function step(by) {
    if (list.hidden) open("");
    if (shown.length) highlight(Math.max(0, Math.min(active + by, shown.length - 1)));
  }
  const keys = {
    ArrowDown: () => step(1),
    ArrowUp: () => step(-1),
    Enter: () => (active < 0 ? settle() : choose(shown[active].name)),
    Escape: draw,
  };
  input.onkeydown = (event) => {
    if (event.key === "Tab" && active >= 0) choose(shown[active].name);
    if (!(event.key in keys) || event.isComposing) return;
    event.preventDefault();
    keys[event.key]();
  };
  input.oninput = (event) => {
    event.stopPropagation();
    open(input.value.trim());
  };
  input.onchange = (event) => event.stopPropagation();
  input.onclick = () => {
    if (!list.hidden) return;
    input.select();
    open("");
  };
  input.onblur = settle;
  list.onmousedown = (event) => event.preventDefault(); // The field keeps the focus.
  draw();
  return { element, read: () => value };
}
