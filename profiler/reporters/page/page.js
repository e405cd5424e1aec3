// The page is whole without this. It adds sorting, the filter, details and links, and never parses text as markup.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

const details = element("div");
Object.assign(details, { id: "details", role: "status", hidden: true });
document.body.append(details);

function showDetails(target, heading, pairs, ...sentences) {
  details.replaceChildren(
    element("strong", heading),
    ...sentences.map((sentence) => element("p", sentence)),
    element("dl", ...pairs.flatMap(([term, value]) => [element("dt", term), element("dd", value)])),
  );
  details.hidden = false;
  const near = target.getBoundingClientRect();
  const { width, height } = details.getBoundingClientRect();
  const room = document.documentElement.clientWidth;
  const left = near.right + 12 + width < room ? near.right + 12 : near.left - 12 - width;
  const top = left < 0 ? near.bottom + 12 : near.top;
  details.style.left = `${scrollX + Math.max(8, left)}px`;
  details.style.top = `${scrollY + Math.max(8, Math.min(top, innerHeight - height - 8))}px`;
}

function activate(...chosen) {
  for (const each of all(".active")) each.classList.remove("active");
  for (const each of chosen) each?.classList.add("active");
  details.hidden = true;
}

// Sorting

function sortBy(heading) {
  const numeric = heading.classList.contains("number");
  const before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : numeric;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const body = heading.closest("table").tBodies[0];
  const unknown = (cell) => Number(cell.classList.contains("unknown"));
  const order = (a, b) => a.dataset.value - b.dataset.value || a.textContent.localeCompare(b.textContent);
  const cells = [...body.rows].map((row) => row.cells[heading.cellIndex]);
  cells.sort((a, b) => unknown(a) - unknown(b) || (descending ? order(b, a) : order(a, b)));
  body.append(...cells.map((cell) => cell.parentElement));
  resetTabStop(body);
}

for (const heading of all("thead th")) {
  heading.append(element("button", ...heading.childNodes));
  heading.addEventListener("click", () => sortBy(heading));
}

// Points and rows

const pointOf = (row) => document.querySelector(`.chart:not([hidden]) [data-row="${row.id}"]`);
const rowOf = (point) => document.getElementById(point.dataset.row);

function showPoint(point) {
  const row = rowOf(point);
  const headings = row.closest("table").tHead.rows[0].cells;
  const [name, ...cells] = row.cells;
  activate(point, row);
  const pairs = cells.map((cell) => [headings[cell.cellIndex].textContent, cell.textContent]);
  showDetails(point.querySelector(".mark"), name.title, pairs, point.dataset.where);
}

// What has the focus stays marked once the pointer has left something else.
function rest() {
  const row = document.activeElement.closest("tbody tr");
  activate(row, row && pointOf(row));
}

function whileOn(target, show) {
  for (const type of ["pointerenter", "focus"]) target.addEventListener(type, () => show(target));
  for (const type of ["pointerleave", "blur"]) target.addEventListener(type, rest);
}

function goTo(target) {
  target?.scrollIntoView({ block: "nearest", inline: "nearest" });
  target?.focus({ preventScroll: true });
}

for (const point of all(".point")) {
  point.tabIndex = -1;
  whileOn(point, showPoint);
  point.addEventListener("click", (event) => {
    event.preventDefault();
    goTo(rowOf(point));
  });
}

// A table is one stop for the Tab key, and the arrows move within it.
const shownRows = (body) => [...body.rows].filter((row) => !row.hidden);

function resetTabStop(body, stop = shownRows(body)[0]) {
  for (const row of body.rows) row.tabIndex = row === stop ? 0 : -1;
}

for (const body of all("tbody")) {
  resetTabStop(body);
  for (const row of body.rows) whileOn(row, () => activate(row, pointOf(row)));
  body.addEventListener("focusin", (event) => resetTabStop(body, event.target));
  body.addEventListener("click", (event) => {
    if (getSelection().isCollapsed) goTo(pointOf(event.target.closest("tr")));
  });
  body.addEventListener("keydown", (event) => {
    const rows = shownRows(body);
    const at = rows.indexOf(event.target);
    const moves = { ArrowUp: rows[at - 1], ArrowDown: rows[at + 1], Home: rows[0], End: rows.at(-1) };
    moves.Enter = pointOf(event.target);
    if (!(event.key in moves)) return;
    event.preventDefault();
    goTo(moves[event.key]);
  });
}

// The filter

const filter = document.getElementById("filter");
filter?.removeAttribute("hidden");
filter?.addEventListener("change", ({ target: { value } }) => {
  for (const chart of all("#roofline .chart")) chart.hidden = chart.dataset.precision !== value;
  const body = document.querySelector("#rows tbody");
  for (const row of body.rows) row.hidden = value !== "" && !row.dataset.precisions.split(" ").includes(value);
  resetTabStop(body);
});

for (const link of all(".findings a")) link.addEventListener("click", () => filter?.elements[0].click());

// The columns of the time and rank charts

function showColumn(column) {
  const [heading, ...figures] = column.getAttribute("aria-label").split("; ");
  activate(column);
  showDetails(column, heading, figures.map((pair) => pair.split(": ")));
}

for (const chart of all(".chart:has(.column)")) {
  const columns = all(".column", chart);
  for (const column of columns) whileOn(column, showColumn);
  chart.addEventListener("blur", rest);
  chart.addEventListener("keydown", (event) => {
    const at = columns.findIndex((column) => column.classList.contains("active"));
    const moves = { ArrowLeft: columns[at - 1], ArrowRight: columns[at + 1], Home: columns[0], End: columns.at(-1) };
    if (!moves[event.key]) return;
    event.preventDefault();
    moves[event.key].scrollIntoView({ block: "nearest", inline: "nearest" });
    showColumn(moves[event.key]);
  });
}

// The trees

const span = (box) => [Number(box.dataset.start), Number(box.dataset.share)];
const depthOf = (box) => Number(box.dataset.depth);

function overlap(one, other) {
  const [[start, share], [otherStart, otherShare]] = [span(one), span(other)];
  const common = Math.min(start + share, otherStart + otherShare) - Math.max(start, otherStart);
  return common > Math.min(share, otherShare) / 2;
}

function zoomTo(chosen) {
  const [from, whole] = span(chosen);
  for (const box of all(".box", chosen.parentElement)) {
    const above = depthOf(box) < depthOf(chosen);
    const [start, share] = above ? [from, whole] : span(box);
    box.classList.toggle("away", !overlap(box, chosen));
    box.classList.toggle("above", above);
    box.setAttribute("x", `${(100 * (start - from)) / whole}%`);
    box.setAttribute("width", `${(100 * share) / whole}%`);
  }
}

function showBox(box) {
  activate(box);
  const pairs = box.dataset.figures.split("; ").map((pair) => pair.split(": "));
  showDetails(box.querySelector("rect"), box.getAttribute("aria-label"), pairs);
}

// A tree is one stop for the Tab key too.
for (const tree of all(".tree")) {
  for (const box of all(".box", tree)) {
    box.tabIndex = depthOf(box) === 0 ? 0 : -1;
    box.setAttribute("role", "button");
    whileOn(box, showBox);
    box.addEventListener("click", () => {
      zoomTo(box);
      showBox(box);
    });
  }
  tree.addEventListener("keydown", (event) => {
    const box = event.target;
    const row = (step) => all(".box:not(.away)", tree).filter((each) => depthOf(each) === depthOf(box) + step);
    const inLine = (step) => row(step).find((each) => overlap(each, box));
    const beside = (step) => row(0)[row(0).indexOf(box) + step];
    const moves = { ArrowUp: inLine(-1), ArrowDown: inLine(1), ArrowLeft: beside(-1), ArrowRight: beside(1), Enter: box };
    if (!(event.key in moves)) return;
    event.preventDefault();
    if (event.key === "Enter") zoomTo(box);
    goTo(moves[event.key]);
  });
}

// The details take the place of the browser's own tooltips.
for (const title of all("svg title")) {
  title.parentElement.setAttribute("aria-label", title.textContent);
  title.remove();
}
addEventListener("keydown", (event) => {
  if (event.key === "Escape") activate();
});
