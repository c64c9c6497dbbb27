// The HTTP API. Addresses are relative, so the app works under any path prefix.

export class Problem extends Error {
  constructor(status, detail) {
    const isAway = [0, 502, 503, 504].includes(status);
    super(detail ?? (isAway ? UNREACHABLE : `The server answered with status ${status}.`));
    this.status = status;
  }
}

const UNREACHABLE = "The server cannot be reached. Check your connection, and try again.";

// A request that finds the session ended waits for `signIn()`, and is then sent again.
let signIn;
export const whenSignedOut = (act) => (signIn = act);

export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  return `v1/${path}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

export async function send(method, path, { query, body, key, signal } = {}) {
  const headers = new Headers();
  if (body) headers.set("Content-Type", "application/json");
  if (key) headers.set("Authorization", `Bearer ${key}`);
  const request = { method, headers, signal, body: body && JSON.stringify(body) };
  const response = await fetch(address(path, query), request).catch((error) => {
    throw signal?.aborted ? error : new Problem(0);
  });
  if (response.status === 401 && (method === "GET" || path !== "session")) {
    await signIn();
    return send(method, path, { query, body, signal });
  }
  if (!response.ok) {
    throw new Problem(response.status, (await response.json().catch(() => ({}))).detail);
  }
  if (response.status === 204) return;
  const isJson = response.headers.get("Content-Type")?.includes("json");
  return isJson ? response.json() : response.text();
}

export const get = (path, query, signal) => send("GET", path, { query, signal });
export const post = (path, body) => send("POST", path, { body });

export async function everything(path, query) {
  const items = [];
  let page_token;
  do {
    const page = await get(path, { ...query, page_size: 1000, page_token });
    items.push(...page.items);
    page_token = page.next_page_token;
  } while (page_token);
  return items;
}

// fetch cannot report an upload's progress.
export function upload(file, onProgress, name = file.name) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", address("files", { name }));
    request.responseType = "json";
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onerror = () => {
      reject(new Problem(0, `The connection was lost while ${name} was being sent. Try again.`));
    };
    request.onload = () => {
      if (request.status === 201) resolve(request.response);
      else if (request.status === 401) resolve(signIn().then(() => upload(file, onProgress, name)));
      else reject(new Problem(request.status, request.response?.detail));
    };
    request.send(file);
  });
}

let reference;

const schemas = async () => (reference ??= (await get("../openapi.json")).components.schemas);

// A request body's fields, with the descriptions, defaults and limits that the server checks.
export const fieldsOf = async (model) => (await schemas())[model].properties;

// The name and the title of each kind of job that the server has.
export const kinds = async () =>
  Object.entries(await schemas())
    .filter(([name]) => /^New\w+Job$/.test(name))
    .map(([, { properties }]) => [properties.kind.const, properties.kind.title]);
