// Renaming and deleting an analysis or a dataset, whose `path` is such as "jobs/k7m2xq9bfd".

import { get, send } from "./api.js";
import { action, ask, go, goAfter, h } from "./dom.js";
import { text } from "./fields.js";
import { counted } from "./words.js";

export const renameAction = (path, current) =>
  action("Rename", () => {
    const name = text("New name", {
      maxlength: 200,
      value: current,
      required: true,
      pattern: ".*\\S.*",
    });
    ask("Rename", "Save", name.element, async () => {
      await send("PATCH", path, { body: { name: name.read() } });
      go(location.hash);
    });
    name.element.querySelector("input").select();
  });

const listed = (heading, items, words) =>
  items.length > 0 && [
    h("p", {}, heading),
    h(
      "ul",
      {},
      items.map((item) => h("li", {}, words(item))),
    ),
  ];

export const deleteAction = (path, name, afterwards) =>
  action("Delete", async () => {
    const { jobs, files, kept_by } = await get(`${path}/deletion`);
    const analyses = jobs.length === 1 ? "This analysis goes" : `These ${jobs.length} analyses go`;
    const named = (item) => item.name;
    const content = [
      listed(`${analyses} with it:`, jobs, (job) => [
        job.name,
        h("span", { class: "muted" }, ` on ${job.dataset_name}`),
      ]),
      listed(`${counted(files.length, "uploaded file")} will be erased:`, files, named),
      listed("Its patients' data stay on the server until you delete these too:", kept_by, named),
      h("p", {}, "This cannot be undone."),
    ];
    const erase = () => send("DELETE", path, { query: { with_jobs: true } }).then(() => afterwards);
    ask(`Delete “${name}”?`, "Delete for good", content, () => goAfter(erase()));
  });
