// Elements. Strings always become text nodes, so no name can turn into markup.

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
export const alertBox = (...text) => h("p", { class: "error", role: "alert" }, text);
export const sentences = (lines) =>
  h(
    "ul",
    { class: "notes" },
    lines.map((l) => h("li", {}, l)),
  );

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
    place.append(alertBox(error.message));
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
  return element;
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
