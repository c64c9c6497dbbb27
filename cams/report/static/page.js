// Brings a page to life: it draws the figures, which needs `vegaEmbed`, and equips the tables.

const PNG_SCALE = 4;
const SHORT_TABLE = 12;

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const tsv = (text) => new Blob([text], { type: "text/tab-separated-values" });

// The file is named after the subtype or the analysis that `part` belongs to.
function save(content, part, name) {
  const download = [part.closest("[data-stem]")?.dataset.stem, name].filter(Boolean).join("-");
  const link = element("a", { href: URL.createObjectURL(content), download });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function downloads(figure, view, table) {
  const files = {
    SVG: async () => new Blob([await view.toSVG()], { type: "image/svg+xml" }),
    PNG: async () => {
      const canvas = await view.toCanvas(PNG_SCALE);
      return new Promise((resolve) => canvas.toBlob(resolve));
    },
    TSV: async () => tsv(table),
  };
  if (table === null) delete files.TSV;
  const title = figure.querySelector(".figure-title").textContent;
  const bar = element("div", { className: "downloads" });
  for (const [format, content] of Object.entries(files)) {
    const button = element("button", { textContent: format === "TSV" ? "Table" : format });
    button.ariaLabel = `${button.textContent}: download ${title}`;
    const name = `${figure.dataset.name}.${format.toLowerCase()}`;
    button.onclick = async () => save(await content(), figure, name);
    bar.append(button);
  }
  return bar;
}

async function draw(figure) {
  const { spec, table } = JSON.parse(figure.querySelector("script").textContent);
  const chart = figure.querySelector(".chart");
  // With `ast`, Vega interprets its expressions, so that pages can forbid eval.
  const options = { renderer: "svg", actions: false, defaultStyle: false, ast: true };
  const { role, ariaLabel } = chart;
  const { view } = await vegaEmbed(chart, spec, options);
  Object.assign(chart, { role, ariaLabel }); // Vega writes its own over them.
  const picture = chart.querySelector("svg");
  picture.ariaHidden = true;
  figure.style.setProperty("--width", picture.getAttribute("width"));
  figure.append(downloads(figure, view, table));
  figure.dataset.drawn = "";
}

// One at a time, the visible ones first, so that the page answers the reader meanwhile.
export async function drawFigures(root) {
  const folded = (figure) => Boolean(figure.closest("details:not([open])"));
  const figures = [...root.querySelectorAll("figure[data-name]")];
  for (const figure of figures.sort((one, other) => folded(one) - folded(other))) {
    if (!figure.isConnected) return;
    await draw(figure).catch((error) => {
      figure.querySelector(".chart").textContent = "This figure could not be drawn.";
      console.error(error);
    });
    await new Promise((resolve) => setTimeout(resolve));
  }
}

// A cell's first number, as in "at most 0.002" or "−1,204.5 (…)"; NaN if it has none.
const numberIn = (text) =>
  Number(text.replaceAll(",", "").replace("−", "-").match(/-?[\d.]+(e[-+]?\d+)?/)?.[0]);

function sorted(rows, column, isNumber, sign) {
  const { compare } = new Intl.Collator("en", { numeric: true });
  const keyed = rows.map((row) => [row.cells[column].textContent, row]);
  if (!isNumber) return keyed.sort(([a], [b]) => sign * compare(a, b)).map(([, row]) => row);
  const numbers = keyed.map(([text, row]) => [sign * numberIn(text), row]);
  return numbers.sort(([a], [b]) => isNaN(a) - isNaN(b) || a - b || 0).map(([, row]) => row);
}

function searchAndSort(table, place) {
  const [headings, body] = [[...table.querySelectorAll("th")], table.querySelector("tbody")];
  const rows = [...body.rows];
  let { search = "", sort = "" } = place?.read() ?? {};
  const box = element("input", { type: "search", value: search });
  const searched = "cut" in table.dataset ? `the first ${rows.length} rows` : "the table";
  box.placeholder = `Search ${searched}`;
  box.ariaLabel = `Search ${table.dataset.table}`;
  const status = element("span", { role: "status" });

  // `sort` is a column's number from 1, with a minus for falling.
  function show() {
    const [text, column] = [box.value.trim().toLowerCase(), Math.abs(sort) - 1];
    let kept = rows.filter((row) => row.textContent.toLowerCase().includes(text));
    const isNumber = headings[column]?.matches(".number");
    if (headings[column]) kept = sorted(kept, column, isNumber, Math.sign(sort));
    body.replaceChildren(...kept);
    status.textContent = text && `${kept.length} of ${rows.length} rows match.`;
    for (const [i, heading] of headings.entries())
      heading.ariaSort = i === column ? (sort < 0 ? "descending" : "ascending") : null;
  }
  function change() {
    place?.write({ search: box.value, sort });
    show();
  }
  for (const [i, heading] of headings.entries()) {
    const button = element("button", { className: "sort", textContent: heading.textContent });
    button.onclick = () => change((sort = Number(sort) === i + 1 ? -i - 1 : i + 1));
    heading.replaceChildren(button);
  }
  box.oninput = change;
  const bar = element("p", { className: "table-search" });
  bar.append(box, status);
  table.prepend(bar);
  if (search || sort) show();
}

// Each table gets its download, and a long one a search and a sort, which `placeOf` may keep.
export function equipTables(root, placeOf) {
  for (const table of root.querySelectorAll(".table")) {
    const [name, file] = [table.dataset.table, table.querySelector("script")];
    if (table.querySelector("tbody").rows.length > SHORT_TABLE)
      searchAndSort(table, placeOf?.(name));
    if (!file) continue;
    const ariaLabel = `Download table: ${name}`;
    const button = element("button", { textContent: "Download table", ariaLabel });
    const stem = name.toLowerCase().replaceAll(" ", "-");
    button.onclick = () => save(tsv(JSON.parse(file.textContent)), table, `${stem}.tsv`);
    table.querySelector(".table-note").append(button);
  }
}
