// Lists that follow the server: quickly while a row is under way, and slowly otherwise.

import { pagedTable } from "./table.js";

const TICK = 2000;
const IDLE_TICKS = 5;

export function liveTable(settings, signal) {
  const table = pagedTable(settings);
  table.element.classList.add("stacked");
  let ticks = 0;
  const timer = setInterval(() => {
    if (signal.aborted) return clearInterval(timer);
    const isDue = table.element.querySelector(".unfinished, .error") || ++ticks % IDLE_TICKS === 0;
    if (isDue && !document.hidden && table.element.ariaBusy !== "true") table.refresh();
  }, TICK);
  return table;
}
