// A table that sorts, filters, and shows its rows a batch at a time.
// A column has a title, a value(row), and for numbers a format(value). A null value is a dash.
// With a choose(row), its cells are buttons.

const FIRST_ROWS = 15;
const MORE_ROWS = 200;
const byName = new Intl.Collator("en", { numeric: true }).compare;

function textColumn(title, value) {
  return { title, value };
}

/** @param {(value: number, row: any) => string} format */
function numberColumn(title, value, format = count) {
  return { title, value, format };
}

function shareColumn(title, value) {
  return { title, value, format: percent, hasBar: true };
}

function tableCell(column, row) {
  const value = column.value(row) ?? null;
  if (!column.format) {
    return element("td", { class: "name" },
      column.choose ? element("button", { class: "link", click: () => column.choose(row) }, value) :
                      value ?? "-");
  }
  const cell = element("td", { class: "number" }, value === null ? "-" : column.format(value, row));
  if (column.hasBar && value !== null) {
    cell.classList.add("share");
    cell.style.backgroundSize = `${value * 0.95}% 70%`;
  }
  return cell;
}

function sortedRows(rows, column, descending) {
  const compare = column.format ? (a, b) => a - b : byName;
  return [...rows].sort((first, second) => {
    const [a, b] = [column.value(first) ?? null, column.value(second) ?? null];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return descending ? compare(b, a) : compare(a, b);
  });
}

// `rowCount` is how many rows there were before the last were left out of the page.
function sortableTable(allColumns, rows, rowCount = rows.length) {
  const columns = allColumns.filter(Boolean);
  const names = columns.filter((column) => !column.format);
  let ordered = rows;
  let limit = FIRST_ROWS;

  function draw() {
    const wanted = filter.value.trim().toLowerCase();
    const matches = (row) =>
      names.some((column) => (column.value(row) ?? "").toLowerCase().includes(wanted));
    const kept = wanted ? ordered.filter(matches) : ordered;
    const shown = kept.slice(0, limit);
    const line = (row) => element("tr", {}, columns.map((column) => tableCell(column, row)));
    const cut = rowCount - rows.length;
    fill(body, shown.map(line));
    fill(status, `${count(shown.length)} of ${count(kept.length)} rows`,
      cut > 0 && `; ${count(cut)} further rows are not in this page`);
    more.hidden = shown.length === kept.length;
  }

  function heading(column) {
    const sort = () => {
      const before = cell.getAttribute("aria-sort");
      const descending = before ? before === "ascending" : Boolean(column.format);
      for (const other of headings) other.removeAttribute("aria-sort");
      cell.setAttribute("aria-sort", descending ? "descending" : "ascending");
      ordered = sortedRows(rows, column, descending);
      draw();
    };
    const cell = element("th", { scope: "col", class: column.format ? "number" : "text" },
      element("button", { click: sort }, column.title));
    return cell;
  }

  function showMore() {
    limit += MORE_ROWS;
    draw();
    if (more.hidden) filter.focus({ preventScroll: true });
  }

  const headings = columns.map(heading);
  const body = element("tbody");
  const status = element("span", { class: "note", role: "status" });
  const more = element("button", { class: "more", click: showMore }, "Show more");
  const filter = element("input",
    { type: "search", placeholder: "Filter rows", "aria-label": "Filter rows", input: draw });
  const table = element("table", {}, element("thead", {}, element("tr", {}, headings)), body);
  draw();
  return [
    element("div", { class: "scroller" }, table),
    rows.length > FIRST_ROWS && element("div", { class: "toolbar" }, filter, more, status),
  ];
}
