// A table that sorts, filters, and shows its rows a batch at a time.
// A column has a title, a value(row), and for numbers a format(value). A null value is a dash.
// With a choose(row), its cells are buttons. The filter reads the column that `isSubject`, or
// else the last of all.

const FIRST_ROWS = 15;
const MORE_ROWS = 200;
const LONGEST_UNBROKEN_NAME = 36;
const MOST_UNLABELLED_COLUMNS = 7; // On a narrow screen, the cells of more carry their titles.
const byName = new Intl.Collator("en", { numeric: true }).compare;

// By id, how the latest table that has it follows the address.
const tableFollowers = new Map();
addEventListener("popstate", () => tableFollowers.forEach((follow) => follow(currentView())));

function textColumn(title, value) {
  return { title, value };
}

/** @param {(value: number, row: any) => any} format */
function numberColumn(title, value, format = count) {
  return { title, value, format };
}

function shareColumn(title, value) {
  return { title, value, format: percent, hasBar: true };
}

function tableCell(column, row) {
  const value = column.value(row) ?? null;
  const cell = element("td", { class: column.format ? "number" : "name" });
  cell.dataset.title = column.title;
  if (value === null) return fill(cell, "-");
  if (column.hasBar) {
    cell.classList.add("share");
    cell.style.backgroundSize = `${value * 0.95}% 16px`;
  }
  if (column.format) return fill(cell, column.format(value, row));
  cell.classList.toggle("short", value.length <= LONGEST_UNBROKEN_NAME);
  const name = nameWithEmphasis(value, value.length > LONGEST_UNBROKEN_NAME);
  return fill(cell, column.choose && value ?
    element("button", { class: "link", click: () => column.choose(row) }, name) : name);
}

function columnOrder(column, isDescending) {
  const compare = column.format ? (a, b) => a - b : byName;
  return (first, second) => {
    const [a, b] = [column.value(first) ?? null, column.value(second) ?? null];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return isDescending ? compare(b, a) : compare(a, b);
  };
}

// As a stable sort begins. Few of a profile's many rows are ever shown, so few are sorted.
function firstInOrder(rows, order, limit) {
  let first = [];
  let last;
  for (const row of rows) {
    if (last && order(row, last) >= 0) continue;
    if (first.push(row) < 2 * limit) continue;
    first = first.sort(order).slice(0, limit);
    last = first.at(-1);
  }
  return first.sort(order).slice(0, limit);
}

// The address holds its sorting and its filter, under `id`. `order` compares rows until a heading
// is chosen. `rowCount` is how many there were before the last were left out of the page.
function sortableTable(id, allColumns, rows, { order = null, rowCount = rows.length } = {}) {
  const columns = allColumns.filter(Boolean);
  const subject = columns.find((column) => column.isSubject) ?? columns.at(-1);
  const [sortKey, filterKey] = [`${id}.sort`, `${id}.filter`];
  let limit = FIRST_ROWS;
  let state;

  function draw() {
    const sorted = columns.find(({ title }) => state.sort.replace(/^-/, "") === title);
    const isDescending = state.sort.startsWith("-");
    const wanted = state.filter.trim().toLowerCase();
    const matches = (row) => String(subject.value(row) ?? "").toLowerCase().includes(wanted);
    const kept = wanted ? rows.filter(matches) : rows;
    const compare = sorted ? columnOrder(sorted, isDescending) : order;
    const shown = compare ? firstInOrder(kept, compare, limit) : kept.slice(0, limit);
    const line = (row) => element("tr", {}, columns.map((column) => tableCell(column, row)));
    const cut = rowCount - rows.length;
    for (const cell of headings) cell.removeAttribute("aria-sort");
    headings[columns.indexOf(sorted)]
      ?.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
    fill(body, shown.map(line));
    fill(status, `${count(shown.length)} of ${plural(kept.length, "row")}`,
      cut > 0 && `; ${count(cut)} further rows are not in this page`);
    more.hidden = shown.length === kept.length;
  }

  function follow(view) {
    const next = { sort: view[sortKey] ?? "", filter: view[filterKey] ?? "" };
    if (next.sort === state?.sort && next.filter === state?.filter) return;
    state = next;
    if (filter.value !== state.filter) filter.value = state.filter;
    draw();
  }

  function heading({ title, format }) {
    const [first, second] = format ? [`-${title}`, title] : [title, `-${title}`];
    const sort = () => changeView({ [sortKey]: state.sort === first ? second : first });
    return element("th", { scope: "col", class: format ? "number" : "text" },
      element("button", { click: sort }, title));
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
  const label = `Filter by ${subject.title.toLowerCase()}`;
  const filter = element("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    input: () => changeView({ [filterKey]: filter.value || null }, { replaces: !!state.filter }),
  });
  const table = element("table", {}, element("thead", {}, element("tr", {}, headings)), body);
  table.classList.toggle("labelled", columns.length > MOST_UNLABELLED_COLUMNS);
  tableFollowers.set(id, follow);
  follow(currentView());
  return [
    element("div", { class: "scroller" }, table),
    (rows.length > FIRST_ROWS || filter.value) &&
      element("div", { class: "toolbar" }, filter, more, status),
  ];
}
