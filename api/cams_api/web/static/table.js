// Tables. A column has a `heading` and a `cell(row)`, and may be `numeric` or have a `sort` key.

import { address, get } from "./api.js";
import { alertBox, debounced, download, fill, h } from "./dom.js";
import { group } from "./fields.js";
import { placeOf } from "./place.js";
import { number } from "./words.js";

const alignment = (column) => ({ class: column.numeric ? "number" : null });
const unsigned = (sort) => sort?.replace(/^-/, "");

export const tableRow = (columns, row, neighbours) =>
  h(
    "tr",
    {},
    columns.map((column) => h("td", alignment(column), column.cell(row, neighbours))),
  );

function frame(name, headings, body) {
  const table = h("table", {}, h("thead", {}, h("tr", {}, headings)), body);
  return h("div", { class: "scroll", role: "region", "aria-label": name, tabindex: 0 }, table);
}

const heading = (column, content = column.heading) =>
  h("th", { scope: "col", title: column.help, ...alignment(column) }, content);

export function plainTable(name, columns, rows) {
  const body = h(
    "tbody",
    {},
    rows.map((row) => tableRow(columns, row)),
  );
  return frame(
    name,
    columns.map((column) => heading(column)),
    body,
  );
}

// Replaces only the cells that have changed, so that the focus and a selection stay where they are.
function update(body, rows) {
  const shown = [...body.querySelectorAll("td")];
  for (const [i, cell] of rows.flatMap((row) => [...row.cells]).entries())
    if (!cell.isEqualNode(shown[i])) shown[i].replaceWith(cell);
}

// One page of a list at a time: the server sorts and filters, so its length does not matter.
// `filters` are fields by name, and `query` makes the request's parameters of their values.
// With `file` it downloads whole; that holds any parameters by which the download differs.
// The filters, the sort and the page are kept in the address, under the table's name.
export function pagedTable(settings) {
  const { name, path, columns, filters = {}, query = (chosen) => chosen } = settings;
  const { empty, size = 15, file, counts = () => "" } = settings;
  const place = placeOf(name);
  const kept = place.read();
  const body = h("tbody");
  const status = h("span", { role: "status", class: "muted" });
  const previous = h("button", { onclick: () => turn(tokens.slice(0, -1)) }, "Previous");
  const next = h("button", { onclick: () => turn([...tokens, following]) }, "Next");
  const saved = file && download("", "", "Download table");
  let [tokens, sort, following, pending, listed] = [kept.page?.split(",") ?? [], kept.sort];

  const fields = group(filters);
  fields.element.className = "filters";
  fields.element.addEventListener("input", debounced(restart));
  for (const [key, { element }] of Object.entries(filters))
    if (key in kept) element.querySelector("input, select").value = kept[key];

  const headings = columns.map((column) => {
    if (!column.sort) return heading(column);
    const onclick = () => {
      const reversed = column.sort.startsWith("-") ? column.sort.slice(1) : `-${column.sort}`;
      sort = sort === column.sort && !column.oneWay ? reversed : column.sort;
      restart();
    };
    return heading(column, h("button", { class: "sort", onclick }, column.heading));
  });

  function restart() {
    return turn([]);
  }

  // Typing is answered after a pause, when the user may be on another page.
  function turn(wanted) {
    if (element.isConnected) place.write({ ...fields.read(), sort, page: wanted.join() });
    return load(wanted);
  }

  async function load(wanted) {
    pending?.abort();
    const { signal } = (pending = new AbortController());
    const selection = { ...query(fields.read(), sort), sort };
    const order = sort?.startsWith("-") ? "descending" : "ascending";
    for (const [i, column] of columns.entries())
      headings[i].ariaSort = sort && unsigned(column.sort) === unsigned(sort) ? order : null;
    element.ariaBusy = true;
    try {
      const paging = { page_size: size, page_token: wanted.at(-1) };
      const page = await get(path, { ...selection, ...paging }, signal);
      [tokens, following] = [wanted, page.next_page_token];
      const [first, count] = [tokens.length * size, page.items.length];
      const total = page.total == null ? "" : ` of ${number(page.total)}${counts()}`;
      const rows = page.items.map((row) => tableRow(columns, row, page.items));
      const ids = page.items.map(({ id }) => id).join("");
      (ids && ids === listed ? update : fill)(body, rows);
      listed = ids;
      fill(status, count ? `${number(first + 1)} to ${number(first + count)}${total}` : empty);
      previous.disabled = !tokens.length;
      next.disabled = !following;
      previous.hidden = next.hidden = previous.disabled && next.disabled;
      if (saved) saved.href = address(path, { ...selection, ...file, format: "tsv" });
      element.ariaBusy = false;
      return page;
    } catch (error) {
      if (signal.aborted) return;
      fill(body);
      listed = null;
      fill(status, alertBox(error.message));
      element.ariaBusy = false;
    }
  }

  const pager = h("div", { class: "pager" }, status, previous, next, saved);
  const shown = Object.keys(filters).length > 0 && fields.element;
  const element = h("div", {}, shown, frame(name, headings, body), pager);
  return { element, loaded: load(tokens), restart, refresh: () => load(tokens) };
}
