// Tables that can be filtered and saved. A cell is a text, a number, a link as {text, href}, or a list of those.

const TABLE_ROWS = 50;
const SHORT_TEXT = 16;
const ITEMS_IN_A_CELL = 5;

const cellText = cell => Array.isArray(cell) ? cell.map(cellText).join(", ") : String(cell?.text ?? cell ?? "");
const nodeCell = (node, column) => ({text: dotted(node.title, column), href: addressOf(node, column)});
const sourceCell = source => ({text: source.title, href: addressOfSource(source)});

function cellContent(cell) {
  if (typeof cell === "number") return number(cell);
  if (!Array.isArray(cell)) return cell?.href ? element("a", {href: cell.href}, breakable(cell.text)) : cellText(cell);
  if (cell.length <= ITEMS_IN_A_CELL + 1) return separated(cell.map(cellContent));
  const showAll = ({target}) => refill(target.parentElement, separated(cell.map(cellContent))).querySelectorAll("a")[ITEMS_IN_A_CELL]?.focus();
  const rest = element("button", {class: "expand", click: showAll}, `and ${number(cell.length - ITEMS_IN_A_CELL)} more`);
  return [separated(cell.slice(0, ITEMS_IN_A_CELL).map(cellContent)), " ", rest];
}

function holdsAll(query) {
  const words = searchText(query).split(/\s+/).filter(Boolean);
  return row => {
    const text = words.length ? searchText(cellText(row)) : "";
    return words.every(word => text.includes(word));
  };
}

// A spreadsheet would run a cell that starts like a formula, so that gets an apostrophe before it.
const csvCell = cell => `"${cellText(cell).replace(/^(?=\s*[=+\-@＝＋－＠]|[\t\r\n])/, "'").replaceAll('"', '""')}"`;

function saveAsCsv(name, rows) {
  // The byte order mark tells Excel that this is UTF-8.
  const file = new Blob([`\ufeff${rows.map(row => `${row.map(csvCell).join(",")}\r\n`).join("")}`], {type: "text/csv"});
  element("a", {href: URL.createObjectURL(file), download: `${name}.csv`}).click();
}

// A column that is empty in every row, such as the owners of exports on disk, is left out of the page but not of the file.
function table(title, headings, allRows, query) {
  const rows = allRows.filter(holdsAll(query));
  const isFilled = headings.map((_, at) => allRows.some(row => cellText(row[at])));
  const line = (tag, row) => element("tr", {}, row.map((cell, at) => isFilled[at] && element(tag, {class: cellText(cell).length <= SHORT_TEXT && "short"}, cellContent(cell))));
  const body = element("tbody", {});
  return allRows.length > 0 && element("section", {class: "listing", "aria-label": title},
    element("div", {class: "heading"},
      element("h2", {}, title),
      quiet(rows.length < allRows.length ? `${number(rows.length)} of ${number(allRows.length)}` : number(rows.length)),
      element("button", {click: () => saveAsCsv(title, [headings, ...rows])}, "Save as CSV")),
    rows.length > 0 && element("table", {}, element("thead", {}, line("th", headings)), body),
    growing(body, rows, row => line("td", row), title, TABLE_ROWS));
}

// One box that filters all that `content` makes.
function filterable(content) {
  const filtered = element("div", {}, content(address.get("filter") ?? ""));
  const input = ({target}) => {
    remember({filter: target.value || null});
    refill(filtered, content(target.value));
  };
  const box = {type: "search", class: "filter", "aria-label": "Filter this page", placeholder: "Filter this page", value: address.get("filter"), input};
  return [element("input", box), filtered];
}
