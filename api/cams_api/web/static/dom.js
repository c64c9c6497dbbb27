// Elements. Strings always become text nodes, so no name can turn into markup.

import { labelOf, withLabels } from "./labels.js";

export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  const present = (child) => child != null && child !== false;
  element.replaceChildren(...children.flat(Infinity).filter(present));
  return element;
}

export const link = (href, ...text) => h("a", { href }, text);
export const download = (href, name, text) =>
  h("a", { class: "button", href, download: name }, text);

export function unfold(element) {
  for (let at = element; (at = at.parentElement?.closest("details"));) at.open = true;
}

// A field's label, which leads to the field however deeply it is folded away.
export function fieldLink(field) {
  const onclick = () => {
    const control = field.querySelector("input, select, textarea");
    unfold(control);
    control.focus();
  };
  const label = field.querySelector("label, legend, summary").textContent;
  return h("button", { type: "button", class: "quiet", onclick }, `“${label}”`);
}

// A message of the server's, with the labels of the fields in `scope` in place of the API's names.
export const explained = (message, scope) =>
  withLabels(message, (name) => {
    const wanted = `[data-name="${name}"]`;
    const field = scope?.querySelector(wanted) ?? document.querySelector(wanted);
    return field?.hasChildNodes() ? fieldLink(field) : `“${labelOf(name)}”`;
  });

export const alertBox = (message, scope) =>
  h("p", { class: "error", role: "alert" }, explained(message, scope));
export const sentences = (lines, scope) =>
  h(
    "ul",
    { class: "notes" },
    lines.map((line) => h("li", {}, explained(line, scope))),
  );
export const facts = (pairs) =>
  h(
    "dl",
    { class: "facts" },
    pairs.map(([name, value]) =>
      h("div", {}, h("dt", {}, name), h("dd", { class: "value" }, value)),
    ),
  );

// News of work that went on after the user had left its page.
function notify(content) {
  const close = h("button", { class: "quiet", onclick: () => notice.remove() }, "Close");
  const notice = h("div", {}, content, close);
  notice.querySelector("a")?.addEventListener("click", () => notice.remove());
  document.querySelector("#notices").append(notice);
}

export function pageTitle(kicker, title, ...actions) {
  document.title = `${title} · CAMS`;
  return h(
    "header",
    { class: "title" },
    h("div", {}, kicker && h("p", { class: "kicker" }, kicker), h("h1", {}, title)),
    h("div", { class: "actions" }, actions),
  );
}

// Runs `act` once at a time, and shows why it failed at the end of the control's form or header.
export async function attempt(control, act) {
  const place = control.closest("form, header, section") ?? control.parentElement;
  place.querySelector(":scope > .error")?.remove();
  control.disabled = true;
  try {
    await act();
  } catch (error) {
    const alert = alertBox(error.message, place);
    if (place.isConnected) place.append(alert);
    else notify(alert);
  } finally {
    control.disabled = false;
  }
}

// A button that changes something, and that a read-only key is not offered.
export function action(text, act, style = "") {
  const onclick = () => attempt(button, act);
  const button = h("button", { type: "button", class: `writes ${style}`, onclick }, text);
  return button;
}

export function form(onSubmit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(element.querySelector("[type=submit]"), onSubmit);
  };
  const element = h("form", { onsubmit }, children);
  // The browser can only point at a wrong field that is in sight.
  element.addEventListener("invalid", ({ target }) => unfold(target), true);
  return element;
}

export const dialog = (title, ...content) =>
  h("dialog", { "aria-label": title }, h("h2", {}, title), content);

// A question in front of the page. `act` must lead to another page, or draw this one anew.
export function ask(title, yes, content, act) {
  const no = h("button", { type: "button", onclick: () => box.close() }, "Cancel");
  const buttons = [no, h("button", { type: "submit", class: "primary" }, yes)];
  const box = dialog(title, form(act, content, h("div", { class: "submit" }, buttons)));
  box.onclose = () => box.remove();
  currentPage().append(box);
  box.showModal();
}

export function debounced(act, milliseconds = 250) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(act, milliseconds);
  };
}

export function go(place) {
  if (location.hash === place) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = place;
}

const currentPage = () => document.querySelector("main > div");

// Goes to the place that `work` ends in. Someone who has moved on meanwhile only gets the `news`.
export async function goAfter(work, news) {
  const page = currentPage();
  const place = await work;
  if (page.isConnected) go(place);
  else if (news) notify(h("p", {}, news, " ", link(place, "Open it")));
}
