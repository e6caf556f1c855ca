// Tables that sort, search and filter. A row leads to its object and time, by mouse or keyboard.

const ROWS_AT_FIRST = 20; // on a screen; paper gets them all
const ROWS_AT_A_TIME = 1000;

// By a column's form: the text of one of its values.
const TEXTS = {
  text: String,
  term: String,
  type: String,
  object: nameOf,
  time: stamp,
  bearing: (value) => `${value} ${COMPASS[Math.round(value / 45) % 8]}`,
  number: (value, column) => (column.signed ? signed : figure)(value),
};
const isNumeric = (column) => ["number", "bearing"].includes(column.form);
const folded = (text) =>
  text
    .normalize("NFD")
    .replace(/\p{Diacritic}/gu, "")
    .toLowerCase();

function textOf(column, row) {
  const value = column.values[row];
  return column.texts?.[row] ?? (value === null ? "" : TEXTS[column.form](value, column));
}

class Table {
  // `narrows(row)` says whether a row belongs to what is chosen.
  constructor(name, { columns, sort, rows }, narrows) {
    Object.assign(this, { name, columns, narrows, opening: sort, rows: rowsOf(rows), most: ROWS_AT_FIRST });
    const section = byId(name);
    [this.head, this.body, this.count, this.more] = ["thead tr", "tbody", ".count", ".more"].map((each) =>
      section.querySelector(each),
    );
    for (const column of columns) {
      if (column.bars) column.largest = extent(column.values.map(Math.abs))[1];
      this.head.append(this.heading(column));
    }
    this.more.onclick = () => {
      this.most += ROWS_AT_A_TIME;
      this.draw();
    };
    this.body.onkeydown = (event) => {
      const way = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
      const next = way && event.target.closest("tr")[way];
      if (!next) return;
      event.preventDefault();
      next.querySelector("button").focus();
    };
    watch(["object", "types", "search", "printing", name], () => this.draw());
  }

  get order() {
    const read = (text) => ({
      column: this.columns.find((each) => each.title === text.replace(/^-/, "")),
      sign: text[0] === "-" ? -1 : 1,
    });
    return (
      [state[this.name] ?? "", this.opening, this.columns[0]?.title ?? ""].map(read).find((each) => each.column) ?? {}
    );
  }

  // A first click puts the largest numbers first; or the most negative, where those are the larger.
  heading(column) {
    const unit = column.unit ? [" ", html("small", {}, column.unit)] : [];
    const button = html("button", { type: "button" }, column.title, ...unit);
    const [low, high] = column.form === "number" ? extent(column.values) : [0, 0];
    button.onclick = () => {
      const descends = column === this.order.column ? this.order.sign > 0 : high > -low;
      update({ [this.name]: (descends ? "-" : "") + column.title });
    };
    return (column.head = html("th", { scope: "col", class: isNumeric(column) ? "number" : "" }, button));
  }

  // What is unknown comes last either way, and amounts in unlike units are never compared.
  sorted(rows) {
    const { column, sign } = this.order;
    const types = Object.keys(data.colours);
    const keyOf = ({ row }) => (column.form === "object" ? nameOf(column.values[row]) : column.values[row]);
    return rows.sort((first, second) => {
      const [a, b] = [keyOf(first), keyOf(second)];
      if (a === null || b === null) return (a === null) - (b === null);
      const byType = column.by_type ? types.indexOf(first.type) - types.indexOf(second.type) : 0;
      return byType || sign * (typeof a === "string" ? byName(a, b) : a - b);
    });
  }

  // Names, types and dates are searched, and each word must be found.
  matches(row, words) {
    const searched = (column) => !isNumeric(column) || (column.by_type && column.values[row.row] === null);
    row.text ??= folded(
      this.columns
        .filter(searched)
        .map((column) => textOf(column, row.row))
        .join(" "),
    );
    return words.every((word) => row.text.includes(word));
  }

  cell(column, { row }) {
    const [text, value] = [textOf(column, row), column.values[row]];
    const cell = html("td", {
      class: isNumeric(column) && value !== null ? "number" : column.form === "time" ? "time" : "text",
    });
    if (column.form === "type") cell.append(swatch(value));
    if (["type", "term"].includes(column.form)) cell.title = meaningOf(value);
    if (column.largest) cell.style.setProperty("--bar", `${(100 * Math.abs(value)) / column.largest}%`);
    if (column === this.columns[0]) cell.append(html("button", { type: "button" }, text));
    else if (column.form !== "time") cell.append(text);
    else cell.append(...text.split(/( )/).map((part) => (part === " " ? part : html("span", {}, part)))); // no date breaks
    if (column.ongoing?.[row]) cell.append(" ", html("small", {}, "ongoing"));
    return cell;
  }

  line(row) {
    const line = html("tr", { "data-row": row.row }, ...this.columns.map((column) => this.cell(column, row)));
    line.classList.toggle("chosen", this.name === "objects" && row.object === state.object && this.rows.length > 1);
    line.onclick = () => visit(row.object, row.time);
    return line;
  }

  draw() {
    const words = folded(state.search).split(/\s+/).filter(Boolean);
    const rows = this.sorted(
      this.rows.filter((row) => this.narrows(row) && (!words.length || this.matches(row, words))),
    );
    const shown = state.printing ? rows : rows.slice(0, this.most);
    const focused = this.body.contains(document.activeElement) && document.activeElement.closest("tr").dataset.row;
    this.body.replaceChildren(...shown.map((row) => this.line(row)));
    this.body.querySelector(`[data-row="${focused}"] button`)?.focus({ preventScroll: true });
    const { column, sign } = this.order;
    for (const each of this.columns)
      each.head.ariaSort = each !== column ? "none" : sign > 0 ? "ascending" : "descending";
    const left = rows.length - shown.length;
    this.more.hidden = !left;
    this.more.textContent =
      left > ROWS_AT_A_TIME ? `Show ${numeral(ROWS_AT_A_TIME)} more` : `Show all ${numeral(rows.length)}`;
    this.count.textContent = this.tally(rows.length) + (column?.by_type ? ", sorted within each type" : "");
  }

  tally(count) {
    if (!this.rows.length) return "none";
    const searched = state.search.trim() && ` with “${state.search.trim()}”`;
    return count === this.rows.length ? numeral(count) : `${numeral(count)} of ${numeral(this.rows.length)}${searched}`;
  }
}
