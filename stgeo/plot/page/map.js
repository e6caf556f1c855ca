// The map: every outline up to the chosen time, redrawn in pixels at each pan and zoom.

const MAP_MARGIN = 0.84; // the share of the frame that fitted outlines fill
const DOT_BELOW_PX = 5;
const DRAG_PX = 4;
const MOST_EARLIER = 40; // of one object; more would hide each other
const MOST_NAMES = 16;
const view = { x: 0, y: 0, zoom: 1, span: [0, 1] };

for (const outline of outlines) {
  outline.rings = outline.rings.map((steps) => {
    const ring = [];
    for (let i = 0, x = 0, y = 0; i < steps.length; i += 2) {
      ring.push([(x += steps[i]) * outline.grid, (y += steps[i + 1]) * outline.grid]);
    }
    return ring;
  });
  outline.box = [0, 1].map((axis) => extent(outline.rings.flat().map((point) => point[axis])));
}

function colourAt(time) {
  const [first, last] = view.span;
  const share = last > first ? Math.min(Math.max((time - first) / (last - first), 0), 1) : 0.5;
  const place = share * (data.ramp.length - 1);
  const stop = Math.min(Math.floor(place), data.ramp.length - 2);
  const channel = (colour, i) => parseInt(colour.slice(i, i + 2), 16);
  const mixed = (i) =>
    channel(data.ramp[stop], i) * (stop + 1 - place) + channel(data.ramp[stop + 1], i) * (place - stop);
  return `rgb(${[1, 3, 5].map((i) => Math.round(mixed(i)))})`;
}

function fitMap() {
  const { width, height } = byId("map").getBoundingClientRect();
  const boxes = outlines.filter(isChosen).map((each) => each.box);
  const [[west, east], [south, north]] = [0, 1].map((axis) => extent(boxes.flatMap((box) => box[axis])));
  view.x = (west + east) / 2;
  view.y = (south + north) / 2;
  view.zoom = MAP_MARGIN * Math.min(width / (east - west), height / (north - south));
  view.span = chosenSpan();
  const [early, ramp, late] = byId("ramp").children;
  [early.textContent, late.textContent] = view.span.map(stamp);
  ramp.style.background = `linear-gradient(to right, ${data.ramp})`;
}

function drawMap() {
  const { width, height } = byId("map").getBoundingClientRect();
  const place = ([x, y]) => [width / 2 + (x - view.x) * view.zoom, height / 2 - (y - view.y) * view.zoom];
  const inView = ({ box: [[west, east], [south, north]] }) => {
    const [[left, top], [right, bottom]] = [place([west, north]), place([east, south])];
    return right > 0 && left < width && bottom > 0 && top < height;
  };
  const [shown, tracks, current] = [[], [], []];
  data.objects.forEach(({ moves }, object) => {
    const past = outlinesOf[object].filter((each) => each.start <= now());
    const latest = past.at(-1);
    if (latest && now() < latest.end && inView(latest)) current.push(latest);
    if (!isChosen({ object })) return;
    const stride = Math.ceil(outlinesOf[object].length / MOST_EARLIER);
    shown.push(...past.filter((each, i) => (i % stride === 0 || each === latest) && inView(each)));
    if (moves && past.length > 1) tracks.push(pathThrough(past.map((each) => place(each.centre))));
  });
  // What stays in place is drawn smallest on top, as a progression.
  const depth = (outline) => (data.objects[outline.object].moves ? 0 : outline.area);
  shown.sort((a, b) => depth(b) - depth(a));
  const fill = (outline) => ({
    fill: colourAt(outline.start),
    "fill-opacity": !data.objects[outline.object].moves ? 1 : current.includes(outline) ? 0.9 : 0.4,
    stroke: "#0004",
    "stroke-width": 0.5,
  });
  const neighbour = { fill: "#eef1f4", stroke: "#b4bcc4" };
  const edge = { fill: "none", stroke: INK, "stroke-width": 1 };
  const chosen = current.filter(isChosen);
  byId("map").replaceChildren(
    ...current.filter((each) => !isChosen(each)).map((each) => shapeOf(each, place, neighbour)),
    ...shown.map((each) => shapeOf(each, place, fill(each))),
    svg("path", { class: "line", d: tracks.join("") }),
    ...chosen.map((each) => shapeOf(each, place, edge)),
    ...(data.objects.length > 1 && chosen.length <= MOST_NAMES ? namesOf(chosen, place) : []),
    ...scaleBar(width, height),
  );
}

function shapeOf(outline, place, look) {
  const attributes = { ...look, "data-object": outline.object };
  const tip = svg("title", {}, `${data.objects[outline.object].name}, ${stamp(outline.start)}`);
  if (outline.box.every(([low, high]) => (high - low) * view.zoom < DOT_BELOW_PX)) {
    const [cx, cy] = place(outline.centre);
    return svg("circle", { ...attributes, "fill-opacity": 1, cx, cy, r: 3.5 }, tip);
  }
  const d = outline.rings.map((ring) => `${pathThrough(ring.map(place))}Z`).join("");
  return svg("path", { ...attributes, d }, tip);
}

function namesOf(current, place) {
  const placed = [];
  for (const { object, rings } of current) {
    const [x, top] = place(rings.flat().reduce((a, b) => (b[1] > a[1] ? b : a)));
    const name = shortened(data.objects[object].name, 28);
    const half = 3.5 * name.length;
    if (placed.every((other) => Math.abs(other.x - x) > other.half + half || Math.abs(other.top - top) > 13)) {
      placed.push({ x, top, half, name });
    }
  }
  return placed.map(({ x, top, name }) => svg("text", { x, y: top - 6, "text-anchor": "middle" }, name));
}

function scaleBar(width, height) {
  const length = roundBelow(width / 4 / view.zoom);
  const [size, unit] = !data.map.metric ? [1, "units"] : length >= 1000 ? [1000, "km"] : [1, "m"];
  return [
    svg("path", { class: "line", "stroke-width": 2, d: `M14 ${height - 16}h${length * view.zoom}` }),
    svg("text", { x: 14, y: height - 23 }, `${numeral(length / size)} ${unit}`),
  ];
}

// Zooms about the pointer of `event`, or else about the middle.
function zoomBy(factor, event) {
  if (event) {
    const { left, top, width, height } = byId("map").getBoundingClientRect();
    const pull = (1 - 1 / factor) / view.zoom;
    view.x += (event.clientX - left - width / 2) * pull;
    view.y -= (event.clientY - top - height / 2) * pull;
  }
  view.zoom *= factor;
  drawMap();
}

function setUpMap() {
  const map = byId("map");
  let grip = null;
  map.onpointerdown = ({ clientX, clientY, target }) => {
    grip = { clientX, clientY, x: view.x, y: view.y, object: target.dataset.object, dragged: false };
  };
  addEventListener("pointermove", ({ clientX, clientY }) => {
    if (!grip) return;
    const [dx, dy] = [clientX - grip.clientX, clientY - grip.clientY];
    grip.dragged ||= Math.hypot(dx, dy) > DRAG_PX;
    if (!grip.dragged) return;
    view.x = grip.x - dx / view.zoom;
    view.y = grip.y + dy / view.zoom;
    drawMap();
  });
  addEventListener("pointerup", () => {
    const object = grip && !grip.dragged ? Number(grip.object ?? NaN) : NaN;
    if (!Number.isNaN(object) && object !== state.object) choose(object);
    grip = null;
  });
  map.onpointercancel = () => (grip = null);
  map.ondblclick = (event) => zoomBy(2, event);
  map.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomBy(event.deltaY < 0 ? 1.25 : 0.8, event);
  };
  byId("zoom-in").onclick = () => zoomBy(2);
  byId("zoom-out").onclick = () => zoomBy(0.5);
  byId("zoom-fit").onclick = () => {
    fitMap();
    drawMap();
  };
}
