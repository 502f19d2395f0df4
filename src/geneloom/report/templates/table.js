// The one table of the reports and the web app, and the downloads of tables and figures.
// Text reaches the page only as text nodes, never as markup.
"use strict";

const PAGE = 20;
const byId = (id) => document.getElementById(id);
const fixed = (value, digits) => (value === null ? "–" : value.toFixed(digits));
const count = (value) => value.toLocaleString("en");
const indices = (list) => Array.from(list.keys());

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const button = (label, onclick) => element("button", { type: "button", onclick }, label);

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// As files.write_tsv: text that a spreadsheet would run as a formula starts with an apostrophe.
function tsvCell(value) {
  const text = String(value ?? "").replace(/^(?=[=@\t\r]|[-+](?!$|[\d.]+(?:[eE][-+]?\d+)?$))/, "'");
  return /["\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

// The place of each text when sorted with its numbers as numbers, so that 20.2 comes before 20.10.
function places(texts) {
  const { compare } = new Intl.Collator("en", { numeric: true });
  const place = [];
  indices(texts).sort((a, b) => compare(texts[a], texts[b])).forEach((row, at) => { place[row] = at; });
  return place;
}

// Shows a page of rows at a time. A row is an index. A column has a `title`, a `cell(row)` and, if it
// can be sorted, a `key()` that gives a function from a row to a number.
// `onChoose(row, line)` makes rows clickable. `download` is a file's `name` and its `record(row)`, an object.
class Table {
  constructor(table, size, columns, { onChoose, download, onChange, page = PAGE } = {}) {
    Object.assign(this, { table, columns, onChoose, onChange, page });
    this.order = Array.from({ length: size }, (_, row) => row);
    this.headings = columns.map((column) => this.heading(column));
    table.replaceChildren();
    table.createTHead().insertRow().append(...this.headings);
    this.body = table.createTBody();
    this.back = button("Previous", () => this.show(this.first - page));
    this.next = button("Next", () => this.show(this.first + page));
    this.status = element("span", { role: "status", className: "muted" });
    this.pager = element("div", { className: "pager" }, this.back, this.next, this.status);
    if (download) this.pager.append(this.saver = button("Download these rows", () => this.download(download)));
    table.parentNode.after(this.pager);
  }

  heading(column) {
    const label = column.key ? button(column.title, () => this.sort(column)) : column.title;
    return element("th", { scope: "col", className: column.style ?? "", title: column.help ?? "" }, label);
  }

  sort(column, rising = this.sorted === column ? !this.rising : !column.largestFirst) {
    Object.assign(this, { sorted: column, rising });
    this.headings.forEach((each) => each.removeAttribute("aria-sort"));
    this.headings[this.columns.indexOf(column)].ariaSort = rising ? "ascending" : "descending";
    const [key, sign] = [column.key(), rising ? 1 : -1];
    this.order.sort((a, b) => sign * (key(a) - key(b)) || a - b);
    this.filter(this.keeps, this.leads);
  }

  // Until the user sorts, the rows for which `leads` holds come first.
  filter(keeps = () => true, leads = undefined) {
    Object.assign(this, { keeps, leads, rows: this.order.filter(keeps) });
    if (leads && !this.sorted) this.rows = this.rows.filter(leads).concat(this.rows.filter((row) => !leads(row)));
    this.show(0);
    this.onChange?.();
  }

  show(first) {
    this.first = first;
    const last = Math.min(first + this.page, this.rows.length);
    this.body.replaceChildren(...this.rows.slice(first, last).map((row) => this.line(row)));
    this.back.disabled = first === 0;
    this.next.disabled = last === this.rows.length;
    if (this.saver) this.saver.disabled = !last;
    this.status.textContent = last
      ? `${count(first + 1)} to ${count(last)} of ${count(this.rows.length)}`
      : "No rows match.";
  }

  line(row) {
    const cell = (column) => element("td", { className: column.style ?? "" }, ...[column.cell(row)].flat());
    const line = element("tr", {}, ...this.columns.map(cell));
    labelCells(line, this.headings);
    if (!this.onChoose) return line;
    Object.assign(line, { className: "row", tabIndex: 0 });
    // Dragging over an ID to copy it is not a choice of its row.
    line.addEventListener("click", () => getSelection().isCollapsed && this.onChoose(row, line));
    line.addEventListener("keydown", (event) => event.key === "Enter" && this.onChoose(row, line));
    return line;
  }

  download({ name, record }) {
    const lines = [Object.keys(record(this.rows[0])), ...this.rows.map((row) => Object.values(record(row)))];
    save(new Blob(lines.map((cells) => `${cells.map(tsvCell).join("\t")}\n`), { type: "text/tab-separated-values" }), name);
  }
}

function numbers(title, values, format, largestFirst = true) {
  const key = () => (row) => values[row] ?? -Number.MAX_VALUE;
  return { title, key, largestFirst, style: "number", cell: (row) => format(values[row]) };
}

function texts(title, values, cell = (row) => values[row], rowOf = (row) => row) {
  const key = () => {
    const place = places(values);
    return (row) => place[rowOf(row)];
  };
  return { title, key, cell: (row) => cell(rowOf(row)) };
}

// On a narrow screen a row becomes a block, in which each cell is led by its heading.
function labelCells(line, headings) {
  Array.from(line.cells).forEach((cell, place) => { cell.dataset.label = headings[place].textContent; });
}

// Gives sorting and pages to a table that came as HTML. A cell of a number has it in `data-value`.
function adopt(table) {
  const lines = Array.from(table.tBodies[0].rows);
  const columns = Array.from(table.tHead.rows[0].cells, (heading, place) => {
    const cells = lines.map((line) => line.cells[place]);
    const contents = cells.map((cell) => Array.from(cell.childNodes));
    const column = heading.classList.contains("number")
      ? numbers(heading.textContent, cells.map((cell) => (cell.dataset.value ? Number(cell.dataset.value) : null)))
      : texts(heading.textContent, cells.map((cell) => cell.textContent));
    return { ...column, help: heading.title, cell: (row) => contents[row] };
  });
  const adopted = new Table(table, lines.length, columns, { page: Number(table.dataset.page) });
  adopted.filter();
  adopted.pager.hidden = lines.length <= adopted.page;
}

const PNG_WIDTH = 2400;

function offerDownloads(figure) {
  const svg = figure.querySelector("svg");
  const name = svg.ariaLabel.toLowerCase().replace(/[^a-z0-9.]+/g, "-");
  const text = () => new XMLSerializer().serializeToString(svg);
  async function savePng() {
    const picture = element("img", { src: `data:image/svg+xml,${encodeURIComponent(text())}` });
    await picture.decode();
    const { width, height } = svg.viewBox.baseVal;
    const canvas = element("canvas", { width: PNG_WIDTH, height: Math.round((PNG_WIDTH * height) / width) });
    const pen = Object.assign(canvas.getContext("2d"), { fillStyle: "white" });
    pen.fillRect(0, 0, canvas.width, canvas.height);
    pen.drawImage(picture, 0, 0, canvas.width, canvas.height);
    canvas.toBlob((blob) => save(blob, `${name}.png`));
  }
  const saveSvg = () => save(new Blob([text()], { type: "image/svg+xml" }), `${name}.svg`);
  figure.querySelector("figcaption").append(
    " ", element("span", { className: "downloads" }, "Download ", button("SVG", saveSvg), " ", button("PNG", savePng)),
  );
}

function enhance(part) {
  for (const table of part.querySelectorAll("table")) {
    const [head, ...lines] = table.rows;
    if (table.dataset.page) adopt(table);
    else lines.forEach((line) => labelCells(line, head.cells));
  }
  part.querySelectorAll("figure").forEach(offerDownloads);
}

enhance(document);
