// The events as bars and each measure as lines, on one axis of time.

const CHART = { left: 92, right: 14, top: 24, bottom: 22, height: 128, lane: 17, crowdLane: 30 };
const TICK_ROOM_PX = 85;
const MOST_DOTS = 60;
// Steps of a date axis in days; beyond them come months.
const DAY_STEPS = [1 / 1440, 5 / 1440, 1 / 96, 1 / 24, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 7, 14];
const MONTH_STEPS = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 2400, 6000, Infinity];
let timeAxis = null;

function multiples(low, high, step) {
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, i) => (first + i) * step);
}

const ticks = (low, high, count) => multiples(low, high, roundBelow((2 * (high - low)) / count));

function timeTicks(first, last, count) {
  if (!data.dated) return ticks(first, last, count).map((time) => [time, numeral(time)]);
  const say = (time, parts) =>
    new Date(Math.round(time * MS_PER_DAY)).toLocaleString("en-GB", { timeZone: "UTC", ...parts });
  const least = (last - first) / count;
  const days = DAY_STEPS.find((step) => step >= least);
  if (days) {
    const parts = (time) =>
      Math.abs(time - Math.round(time)) > 1e-6 ? { timeStyle: "short" } : { day: "numeric", month: "short" };
    return multiples(first, last, days).map((time) => [time, say(time, parts(time))]);
  }
  const months = MONTH_STEPS.find((step) => step * 30.4 >= least);
  const monthOf = (time) => 1970 * 12 + time / 30.4369;
  return multiples(monthOf(first) - 1, monthOf(last) + 1, months)
    .map((month) => new Date(0).setUTCFullYear(0, month) / MS_PER_DAY)
    .filter((time) => first <= time && time <= last)
    .map((time) => [time, say(time, { year: "numeric", month: months < 12 ? "short" : undefined })]);
}

function drawCharts() {
  const width = byId("charts").clientWidth;
  const events = data.events.filter(isChosen);
  let [first, last] = extent([...chosenSpan(), ...events.flatMap((each) => [each.start, each.end])]);
  if (first === last) [first, last] = [first - 1, last + 1];
  const room = width - CHART.left - CHART.right;
  timeAxis = {
    width,
    x: (time) => CHART.left + (room * (time - first)) / (last - first),
    at: (x) => first + ((x - CHART.left) * (last - first)) / room,
    ticks: timeTicks(first, last, Math.max(room / TICK_ROOM_PX, 2)),
  };
  const isTold = (chart) =>
    chart.lines.length && (chart.always || events.some((each) => chart.types.includes(each.type)));
  byId("charts").replaceChildren(
    barChart(events),
    ...data.charts.filter(isTold).map((chart) => lineChart(chart, events)),
  );
}

function chartFrame(title, aside, height, marks) {
  const [foot, end] = [height - CHART.bottom, timeAxis.width - CHART.right];
  const chart = svg(
    "svg",
    { height, viewBox: `0 0 ${timeAxis.width} ${height}`, role: "img", "aria-label": title },
    svg("text", { class: "title", y: 15 }, title),
    svg("text", { class: "aside", x: end, y: 15, "text-anchor": "end" }, aside),
    ...timeAxis.ticks.flatMap(([time, label]) => {
      const x = timeAxis.x(time);
      const anchor = x > end - 15 ? "end" : "middle";
      return [
        svg("path", { class: "grid", d: `M${x} ${CHART.top}V${foot + 3}` }),
        svg("text", { class: "aside", x, y: foot + 15, "text-anchor": anchor }, label),
      ];
    }),
    ...marks,
    svg("path", { class: "cursor", d: `M0 ${CHART.top}V${foot}` }),
  );
  chart.onclick = ({ clientX }) => goTo(timeAxis.at(clientX - chart.getBoundingClientRect().left));
  return chart;
}

function moveCursors() {
  const x = timeAxis.x(now());
  for (const cursor of document.querySelectorAll("#charts .cursor")) {
    cursor.setAttribute("transform", `translate(${x})`);
    cursor.setAttribute("visibility", x < CHART.left - 1 ? "hidden" : "visible");
  }
}

const sideLabel = (y, text) => svg("text", { x: CHART.left - 7, y: y + 4, "text-anchor": "end" }, text);

function bar(event, y, height, look = {}) {
  const x = timeAxis.x(event.start);
  const width = Math.max(timeAxis.x(event.end) - x - 0.5, 2);
  const words = [data.objects[event.object].name, event.type, event.amount?.[1]].filter(Boolean);
  const tip = svg("title", {}, words.join(", "));
  return svg("rect", { x, y, width, height, fill: data.colours[event.type], ...look }, tip);
}

function barChart(events) {
  const types = Object.keys(data.colours).filter((type) => events.some((each) => each.type === type));
  const objects = [...new Set(outlines.filter(isChosen).map((each) => each.object))];
  objects.sort((a, b) => outlinesOf[a][0].start - outlinesOf[b][0].start);
  const rows = new Map(objects.map((object, row) => [object, row]));
  const lane = rows.size === 1 ? CHART.lane : CHART.crowdLane;
  const thickness = (lane - 5) / rows.size;
  const top = (type) => CHART.top + 2 + lane * types.indexOf(type);
  const marks = [
    ...types.map((type) => sideLabel(top(type) + lane / 2 - 2, type)),
    ...events.map((each) =>
      bar(each, top(each.type) + thickness * rows.get(each.object), Math.max(thickness * 0.85, 1.5)),
    ),
  ];
  const aside = !types.length ? "none" : rows.size > 1 ? "a row for each object" : "";
  return chartFrame("Events", aside, CHART.top + CHART.bottom + lane * Math.max(types.length, 1), marks);
}

function lineChart(chart, allEvents) {
  const events = allEvents.filter((each) => chart.types.includes(each.type));
  const alone = state.object !== null;
  const known = (line) => (outline) => isChosen(outline) && line.value[outline.row] !== null;
  const reach = (line, { row }) => [-1, 1].map((side) => line.value[row] + side * alone * line.error[row]);
  let [low, high] = extent(chart.lines.flatMap((line) => outlines.filter(known(line)).flatMap((each) => reach(line, each))));
  if (!(low < high)) [low, high] = Number.isFinite(low) ? [low, low + (Math.abs(low) || 1)] : [0, 1];
  const foot = CHART.height - CHART.bottom;
  const y = (value) => foot - 3 - ((foot - CHART.top - 9) * (value - low)) / (high - low);

  const marks = ticks(low, high, 4).flatMap((value) => [
    svg("path", { class: "grid", d: `M${CHART.left} ${y(value)}H${timeAxis.width - CHART.right}` }),
    sideLabel(y(value), numeral(value)),
  ]);
  // Advance and retreat can overlap, so each has a band of its own.
  const bands = chart.lines.filter((line) => events.some((each) => line.types.includes(each.type)));
  for (const event of alone ? events : []) {
    const height = (foot - CHART.top) / bands.length;
    const top = CHART.top + height * bands.findIndex((line) => line.types.includes(event.type));
    marks.push(bar(event, top, height, { "fill-opacity": 0.2 }));
    marks.push(svg("path", { fill: INK, d: `M${timeAxis.x(event.trigger) - 3} ${CHART.top}h6l-3 5z` }));
  }
  for (const line of chart.lines) {
    const point = (outline, value = line.value[outline.row]) => [timeAxis.x(outline.start), y(value)];
    const series = outlinesOf.map((own) => own.filter(known(line))).filter((own) => own.length);
    if (!alone) {
      const during = events
        .filter((event) => line.types.includes(event.type))
        .map((event) => [
          outlinesOf[event.object].filter((each) => event.start <= each.start && each.start <= event.end),
          data.colours[event.type],
        ]);
      for (const [own, colour] of [...series.map((own) => [own, "#a9b0b7"]), ...during]) {
        const points = own.filter(known(line)).map((each) => point(each));
        if (points.length) marks.push(stroke(points, colour, data.objects[own[0].object].name));
      }
    } else if (series.length) {
      const colour = chart.lines.length > 1 ? data.colours[line.types[0]] : INK;
      const [lower, upper] = [0, 1].map((side) => series[0].map((each) => point(each, reach(line, each)[side])));
      const points = series[0].map((each) => point(each));
      marks.push(svg("path", { d: pathThrough([...lower, ...upper.reverse()]), fill: colour, opacity: 0.2 }));
      marks.push(stroke(points, colour, line.types.join(" and ")));
      if (points.length <= MOST_DOTS) marks.push(...points.map(([cx, cy]) => svg("circle", { cx, cy, r: 2, fill: colour })));
    }
  }
  const limit = chart.limits[chart.limits.length > 1 ? state.object : 0];
  return chartFrame(chart.title, limit ? shortened(`threshold: ${limit}`, 52) : "", CHART.height, marks);
}

function stroke(points, colour, name) {
  const look = { fill: "none", stroke: colour, "stroke-width": 1.6, "stroke-linecap": "round" };
  return svg("path", { ...look, d: `${pathThrough(points)}h0` }, svg("title", {}, name));
}
