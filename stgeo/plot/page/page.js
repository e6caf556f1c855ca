// The page's data and state, its controls, and what the map, the charts and the table share.
// Text reaches the page only as text nodes, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const MS_PER_DAY = 86400000;
const FILM_MS = 10000;
const LONGEST_FRAME_MS = 600;
const INK = "#33393f";

const state = { object: data.objects.length === 1 ? 0 : null, frame: data.frames.length - 1 };
const now = () => data.frames[state.frame][0];
const isChosen = (row) => state.object === null || row.object === state.object;
const outlines = data.map.outlines.object.map((_, row) => ({
  row,
  ...Object.fromEntries(Object.entries(data.map.outlines).map(([name, all]) => [name, all[row]])),
}));
const outlinesOf = data.objects.map(() => []);
for (const outline of outlines) outlinesOf[outline.object].push(outline);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS(byId("map").namespaceURI, tag), attributes, children);
const swatch = (type) => html("i", { class: "swatch", style: `background:${data.colours[type]}` });
const pathThrough = (points) => `M${points.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const numeral = (value) => (value + 0).toLocaleString("en", { maximumSignificantDigits: 7 });
const byName = new Intl.Collator("en", { numeric: true }).compare;

function extent(values) {
  return values.reduce(([low, high], v) => [Math.min(low, v), Math.max(high, v)], [Infinity, -Infinity]);
}

// The largest of 1, 2 or 5 times a power of ten that is within `most`.
function roundBelow(most) {
  const decade = 10 ** Math.floor(Math.log10(most));
  return decade * ([5, 2].find((digit) => digit * decade <= most) ?? 1);
}

function stamp(time) {
  if (!data.dated) return String(time);
  const length = { year: 4, day: 10, minute: 16 }[data.grain];
  return new Date(Math.round(time * MS_PER_DAY)).toISOString().slice(0, length).replace("T", " ");
}

function goTo(time) {
  const gaps = data.frames.map(([each]) => Math.abs(each - time));
  showFrame(gaps.indexOf(Math.min(...gaps)));
}

function showFrame(frame) {
  state.frame = byId("slider").value = frame;
  const words = data.frames[frame][1];
  byId("now").textContent = words;
  byId("slider").setAttribute("aria-valuetext", words);
  drawMap();
  moveCursors();
}

// Shows one object, or all for null, at `time` or else at its last outline.
function choose(object, time) {
  state.object = object;
  byId("object").value = object ?? "";
  byId("story").textContent = object === null || data.objects.length === 1 ? "" : data.objects[object].story;
  fitMap();
  drawCharts();
  drawTable();
  goTo(time ?? chosenSpan()[1]);
}

const chosenSpan = () => extent(outlines.filter(isChosen).map((each) => each.start));

function setUpPlay() {
  let timer = null;
  const stop = () => {
    timer = clearInterval(timer);
    byId("play").textContent = "Play";
  };
  byId("play").onclick = () => {
    if (timer) return stop();
    const [first, last] = chosenSpan();
    const count = data.frames.filter(([time]) => first <= time && time <= last).length;
    if (now() >= last || now() < first) goTo(first);
    byId("play").textContent = "Pause";
    const advance = () =>
      now() < last && state.frame + 1 < data.frames.length ? showFrame(state.frame + 1) : stop();
    timer = setInterval(advance, Math.min(FILM_MS / count, LONGEST_FRAME_MS));
  };
}

function start() {
  for (const type of Object.keys(data.colours).filter((each) => each in data.counts)) {
    byId("counts").append(html("li", {}, swatch(type), `${numeral(data.counts[type])} ${type}`));
  }
  const options = data.objects.map((each, value) => html("option", { value }, each.name));
  options.sort((a, b) => byName(a.textContent, b.textContent));
  byId("object").append(html("option", { value: "" }, "All objects"), ...options);
  byId("object").hidden = data.objects.length === 1;
  byId("object").onchange = ({ target }) => choose(target.value === "" ? null : Number(target.value));
  byId("slider").max = data.frames.length - 1;
  byId("slider").oninput = ({ target }) => showFrame(Number(target.value));
  setUpPlay();
  setUpMap();
  setUpTable();
  choose(state.object);
  addEventListener("resize", () => {
    fitMap();
    drawCharts();
    showFrame(state.frame);
  });
}
