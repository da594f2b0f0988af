"use strict";
const ZOOM_PER_PX = 1.0015;
const CLICK_SLACK_PX = 4;
const RULER_PX = 150;
const MAX_NAMES = 300;

const all = (selector) => [...document.querySelectorAll(selector)];
const map = document.getElementById("map");
const storeys = document.getElementById("storey");
const view = map.viewBox.baseVal;
const unitsPerPx = () => 1 / map.getScreenCTM().a;

function showTab(name) {
  for (const button of all("nav button")) {
    button.setAttribute("aria-pressed", button.dataset.tab === name);
    document.getElementById(button.dataset.tab).hidden = button.dataset.tab !== name;
  }
}

function markSelection() {
  const { object, question, cites = "[]" } = document.querySelector("details[open]")?.dataset ?? {};
  const ids = new Set([object, ...JSON.parse(cites)]);
  for (const shape of all("#map [data-object]")) {
    shape.classList.toggle("selected", ids.has(shape.dataset.object));
  }
  for (const marks of all("#map [data-question]")) {
    marks.classList.toggle("selected", marks.dataset.question === question);
  }
  const selected = document.querySelector("#map .evidence.selected") ?? document.querySelector("#map .selected");
  if (storeys && selected) storeys.value = selected.dataset.storey;
  showStorey();
}

function showStorey() {
  for (const part of storeys ? all("#map [data-storey]") : []) {
    part.toggleAttribute("hidden", part.dataset.storey !== storeys.value);
  }
  placeNames();
}

// Keep the objects' names from overlapping: a name moves one line up or down, or else is hidden.
// The answer's captions have priority, then the selected objects' names, then larger objects'.
function placeNames() {
  const names = [...all("#names > .selected"), ...all("#names > :not(.selected)")];
  for (const name of names) name.removeAttribute("transform");
  const boxes = names.map((name) => name.getBoundingClientRect());
  const taken = all(".evidence.selected text").map((text) => text.getBoundingClientRect());
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const [frame, scale] = [map.getBoundingClientRect(), unitsPerPx()];
  names.forEach((name, index) => {
    const { x, y, width, height } = boxes[index];
    const box = [0, -1, 1]
      .map((lines) => new DOMRect(x, y + lines * (height + 1), width, height))
      .find((rect) => taken.length < MAX_NAMES && overlap(rect, frame) && !taken.some((other) => overlap(rect, other)));
    name.classList.toggle("crowded", !box);
    if (!box) return;
    name.setAttribute("transform", `translate(0 ${(box.y - y) * scale})`);
    taken.push(box);
  });
}

function rescale() {
  map.style.setProperty("--per-px", unitsPerPx());
  const longest = RULER_PX * unitsPerPx();
  const decade = 10 ** Math.floor(Math.log10(longest));
  const length = decade * [5, 2, 1].find((step) => step * decade <= longest);
  const ruler = document.getElementById("ruler");
  ruler.style.width = `${length / unitsPerPx()}px`;
  ruler.textContent = `${Number(length.toPrecision(1))} ${ruler.dataset.unit}`;
  placeNames();
}

function selectObject(id) {
  const entry = all("#objects details").find((details) => details.dataset.object === id);
  showTab("objects");
  entry.hidden = false;
  entry.open = true;
  entry.scrollIntoView({ block: "nearest" });
}

map.addEventListener("wheel", (event) => {
  event.preventDefault();
  const factor = ZOOM_PER_PX ** event.deltaY;
  const pivot = new DOMPoint(event.clientX, event.clientY).matrixTransform(map.getScreenCTM().inverse());
  view.x = pivot.x + (view.x - pivot.x) * factor;
  view.y = pivot.y + (view.y - pivot.y) * factor;
  view.width *= factor;
  view.height *= factor;
  rescale();
}, { passive: false });

let draggedPx = 0;
map.addEventListener("pointerdown", () => { draggedPx = 0; });
map.addEventListener("pointermove", (event) => {
  if (!event.buttons) return;
  draggedPx += Math.hypot(event.movementX, event.movementY);
  view.x -= event.movementX * unitsPerPx();
  view.y -= event.movementY * unitsPerPx();
});
map.addEventListener("click", (event) => {
  const shape = event.target.closest("[data-object]");
  if (draggedPx > CLICK_SLACK_PX) placeNames();
  else if (shape) selectObject(shape.dataset.object);
});

document.getElementById("filter").addEventListener("input", (event) => {
  const words = event.target.value.toLowerCase().replaceAll("_", " ");
  for (const summary of all("summary")) {
    summary.parentElement.hidden = !summary.textContent.toLowerCase().replaceAll("_", " ").includes(words);
  }
});
for (const button of all("nav button")) button.addEventListener("click", () => showTab(button.dataset.tab));
document.addEventListener("toggle", markSelection, true);
storeys?.addEventListener("change", showStorey);
showStorey();
new ResizeObserver(rescale).observe(map);
