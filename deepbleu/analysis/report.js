"use strict";

function compareCells(a, b) {
  if ("value" in a.dataset) return a.dataset.value - b.dataset.value;
  return a.textContent.localeCompare(b.textContent);
}

function sortBy(heading) {
  const table = heading.closest("table");
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of table.querySelectorAll("th")) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const body = table.tBodies[0];
  const column = heading.cellIndex;
  const rows = [...body.rows].sort((a, b) => sign * compareCells(a.cells[column], b.cells[column]));
  for (const row of rows) body.append(row);
}

for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => sortBy(heading));
}

const folded = (text) => text.normalize("NFKC").toLowerCase();
const search = document.getElementById("search");
const segments = [...document.getElementById("segments").tBodies[0].rows].map((row) => ({
  row,
  text: folded([...row.querySelectorAll("bdi")].map((piece) => piece.textContent).join("\n")),
}));

function filter() {
  const wanted = folded(search.value.trim());
  for (const { row, text } of segments) row.hidden = !text.includes(wanted);
  const shown = segments.filter(({ row }) => !row.hidden).length;
  document.getElementById("count").textContent = segments.length
    ? `${shown} of ${segments.length} shown`
    : "No translation differs from the baseline's.";
}

search.addEventListener("input", filter);
filter();
