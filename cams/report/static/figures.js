// Draws the figures that a page carries as data, and offers their downloads. Needs `vegaEmbed`.

const PNG_SCALE = 4;

function save(content, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = name;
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
    TSV: async () => new Blob([table], { type: "text/tab-separated-values" }),
  };
  if (table === null) delete files.TSV;
  const title = figure.querySelector(".figure-title").textContent;
  const stem = [figure.closest("[data-stem]")?.dataset.stem, figure.dataset.name];
  const bar = document.createElement("div");
  bar.className = "downloads";
  for (const [format, content] of Object.entries(files)) {
    const button = document.createElement("button");
    button.textContent = format === "TSV" ? "Table" : format;
    button.ariaLabel = `${button.textContent}: download ${title}`;
    const name = `${stem.filter(Boolean).join("-")}.${format.toLowerCase()}`;
    button.onclick = async () => save(await content(), name);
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
