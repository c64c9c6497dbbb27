// Signing in and out. A session that ends leaves the page as it is, behind the sign-in form.

import { get, send, whenSignedOut } from "./api.js";
import { dialog, fill, form, h } from "./dom.js";
import { text } from "./fields.js";

let session;
let asking;

function setSession(current) {
  session = current;
  document.querySelector("nav").hidden = false;
  document.body.classList.toggle("read-only", session.read_only);
  const rights = session.read_only ? " (read-only)" : "";
  fill(document.querySelector("#project"), `Project: ${session.project.name}${rights}`);
}

function askForKey(reason) {
  let resolve;
  const settings = { type: "password", autocomplete: "off", pattern: "\\s*[!-~]+\\s*" };
  const key = text("API key", { required: true, ...settings });
  async function signIn() {
    const next = await send("POST", "session", { key: key.read() });
    // What waits to be sent was meant for the earlier project.
    if (session && session.project.id !== next.project.id) return location.reload();
    setSession(next);
    box.remove();
    asking = null;
    resolve();
  }
  const box = dialog(
    "Sign in",
    reason && h("p", { class: "warning" }, reason),
    h(
      "p",
      {},
      "Paste a key from whoever runs this server. If that is you, ",
      h("code", {}, "cams serve"),
      " says where its token is, and prints a new sign-in link each time that it starts.",
    ),
    form(
      signIn,
      key.element,
      h("div", { class: "submit" }, h("button", { type: "submit", class: "primary" }, "Sign in")),
    ),
  );
  box.onclose = () => box.showModal();
  document.body.append(box);
  box.showModal();
  return new Promise((done) => (resolve = done));
}

export async function openSession() {
  if (session) return;
  const stale = location.hash === "#/?link=expired" && "This sign-in link has expired.";
  if (stale) history.replaceState(null, "", "#/");
  whenSignedOut(() => {
    const kept = session ? " Sign in again to go on where you were." : "";
    return (asking ??= askForKey((!session && stale) || `Your session has ended.${kept}`));
  });
  if ("cookie" in document.body.dataset) setSession(await get("session"));
  else await (asking ??= askForKey(stale));
}

export async function signOut() {
  await send("DELETE", "session").catch((error) => error.status === 401 || alert(error.message));
  location.reload();
}
