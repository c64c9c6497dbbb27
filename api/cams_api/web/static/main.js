// Signs in, and shows the page that the address names.

import { get } from "./api.js";
import { datasetPage } from "./dataset.js";
import { datasetsPage, uploadPage } from "./datasets.js";
import { alertBox, fill, h, link, pageTitle } from "./dom.js";
import { homePage } from "./jobs.js";
import { modelPage } from "./prognosis.js";
import { jobPage, subtypePage } from "./results.js";
import { openSession, signOut } from "./session.js";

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
let visit;

async function show() {
  visit?.abort();
  const { signal } = (visit = new AbortController());
  // Each visit has a root of its own, so a slow answer cannot draw over the next page.
  const root = h("div");
  fill(main, root);
  scrollTo(0, 0);
  try {
    await openSession();
    signal.throwIfAborted();
    main.focus({ preventScroll: true });
    const [path, search] = location.hash.slice(1).split("?");
    const [pattern, page] = PAGES.find(([one]) => one.test(path)) ?? [];
    if (!page) throw new Error("There is no such page.");
    await page({ root, id: pattern.exec(path)[1], query: new URLSearchParams(search), signal });
  } catch (error) {
    if (signal.aborted) return;
    const mayPass = error.status === 0 || error.status >= 429;
    const again = mayPass && h("button", { onclick: show }, "Try again");
    const back = h("p", {}, link("#/", "Back to the analyses"));
    fill(root, pageTitle(null, "This page cannot be shown", again), alertBox(error.message), back);
  }
}

document.querySelector("#sign-out").addEventListener("click", signOut);
// A file that misses the drop zone must not replace the app.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
// The browser would not say why a download failed, so the app checks the session beside it.
addEventListener("click", ({ target }) => {
  if (target.closest("a[download][href^='v1/']")) get("session").catch(() => {});
});
addEventListener("hashchange", show);
show();
