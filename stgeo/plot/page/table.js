// The table of events, sorted by any column. A row leads to its object and time.

const ROWS_AT_A_TIME = 100;
const inUtc = data.grain === "minute" ? " (UTC)" : "";
const measure = (title, name) => ({
  title,
  number: true,
  key: (event) => event[name]?.[0] ?? null,
  cell: (event) => [event[name]?.[1] ?? ""],
});
const moment = (title, name) => ({
  title: title + inUtc,
  key: (event) => event[name],
  cell: (event) => [stamp(event[name])],
});
const COLUMNS = [
  { title: "Object", key: (event) => data.objects[event.object].name },
  { title: "Type", key: (event) => event.type, cell: (event) => [swatch(event.type), event.type] },
  moment("Start", "start"),
  moment("End", "end"),
  measure("Duration", "duration"),
  measure("Amount", "amount"),
  measure("Rate", "rate"),
  measure("Bearing", "bearing"),
  { title: "Rule", key: (event) => event.rule },
];
const order = { column: COLUMNS[2], sign: 1, rows: ROWS_AT_A_TIME };

// What is unknown comes last, whichever way the column is sorted.
function inOrder(first, second) {
  const [a, b] = [first, second].map(order.column.key);
  if (a === null || b === null) return (a === null) - (b === null);
  return order.sign * (typeof a === "string" ? byName(a, b) : a - b);
}

function rowOf(event) {
  const cells = COLUMNS.map(({ number, key, cell }) =>
    html("td", number ? { class: "number" } : {}, ...(cell ? cell(event) : [key(event)])),
  );
  const row = html("tr", {}, ...cells);
  row.onclick = () => {
    choose(event.object, event.end);
    byId("story").scrollIntoView({ block: "start" });
    scrollBy(0, -byId("controls").offsetHeight);
  };
  return row;
}

function drawTable() {
  const events = data.events.filter(isChosen).sort(inOrder);
  const shown = events.slice(0, order.rows);
  byId("events").tBodies[0].replaceChildren(...shown.map(rowOf));
  for (const column of COLUMNS) {
    const way = order.sign > 0 ? "ascending" : "descending";
    column.head.setAttribute("aria-sort", column === order.column ? way : "none");
  }
  byId("more").hidden = shown.length === events.length;
  byId("listed").textContent = !events.length
    ? "No events."
    : `${numeral(shown.length)} of ${numeral(events.length)} shown. Click a heading to sort, or a row to see it.`;
}

function setUpTable() {
  for (const column of COLUMNS) {
    const button = html("button", { type: "button" }, column.title);
    column.head = html("th", { scope: "col", class: column.number ? "number" : "" }, button);
    column.head.onclick = () => {
      order.sign = column === order.column ? -order.sign : 1;
      order.column = column;
      drawTable();
    };
    byId("events").tHead.rows[0].append(column.head);
  }
  byId("more").onclick = () => {
    order.rows *= 4;
    drawTable();
  };
}
