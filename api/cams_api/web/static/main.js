// Signs in, and shows the page that the address names.

import { get, send } from "./api.js";
import { datasetPage, datasetsPage, uploadPage } from "./datasets.js";
import { alertBox, fill, form, h, link, pageTitle } from "./dom.js";
import { text } from "./fields.js";
import { homePage } from "./jobs.js";
import { modelPage } from "./prognosis.js";
import { jobPage, subtypePage } from "./results.js";

const PAGES = [
  [/^\/?$/, homePage],
  [/^\/new$/, uploadPage],
  [/^\/datasets$/, datasetsPage],
  [/^\/datasets\/(\w+)$/, datasetPage],
  [/^\/jobs\/(\w+)$/, jobPage],
  [/^\/subtypes\/(\w+-\d+)$/, subtypePage],
  [/^\/models\/(\w+(?:-\d+)?)$/, modelPage],
];

const main = document.querySelector("main");
const nav = document.querySelector("nav");
let session;
let visit;

function setSession(current) {
  session = current;
  nav.hidden = !session;
  document.body.classList.toggle("read-only", Boolean(session?.read_only));
  const rights = session?.read_only ? " (read-only)" : "";
  fill(document.querySelector("#project"), session && `Project: ${session.project.name}${rights}`);
}

function signInPage(root) {
  const key = text("API key", {
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: "\\s*[!-~]+\\s*",
  });
  const signIn = async () => {
    setSession(await send("POST", "session", { key: key.read() }));
    show();
  };
  const button = h("button", { type: "submit", class: "primary" }, "Sign in");
  root.className = "sign-in";
  fill(
    root,
    pageTitle(null, "Sign in"),
    h(
      "p",
      {},
      "Open the link that ",
      h("code", {}, "cams serve"),
      " printed, or paste a key from whoever runs this server.",
    ),
    form(signIn, key.element, h("div", { class: "submit" }, button)),
  );
  root.querySelector("input").focus();
}

async function show() {
  visit?.abort();
  const { signal } = (visit = new AbortController());
  // Each visit has a root of its own, so a slow answer cannot draw over the next page.
  const root = h("div");
  fill(main, root);
  scrollTo(0, 0);
  if (!session) return signInPage(root);
  main.focus({ preventScroll: true });

  const [path, search] = location.hash.slice(1).split("?");
  const [pattern, page] = PAGES.find(([one]) => one.test(path)) ?? [];
  try {
    if (!page) throw new Error("There is no such page.");
    await page({ root, id: pattern.exec(path)[1], query: new URLSearchParams(search), signal });
  } catch (error) {
    if (signal.aborted) return;
    if (error.status === 401) {
      setSession(null);
      return signInPage(root);
    }
    const back = h("p", {}, link("#/", "Back to the analyses"));
    fill(root, pageTitle(null, "This page cannot be shown"), alertBox(error.message), back);
  }
}

document.querySelector("#sign-out").addEventListener("click", async () => {
  await send("DELETE", "session").catch((error) => error.status === 401 || alert(error.message));
  location.reload();
});
// A file that misses the drop zone must not replace the app.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());

setSession("cookie" in document.body.dataset ? await get("session").catch(() => null) : null);
addEventListener("hashchange", show);
show();
