// Source or instructions, with shares. A row has a `position`, `shares`, `cells` of text, and the
// `line` that links it to the rows of other listings.

const LONGEST_UNFOLDED = 30;
const HOTTEST_KEPT = 8;
const KEPT_AROUND = 2;

function rowsNearHottest(rows) {
  const hottest = firstInOrder(rows, (a, b) => b.shares[0] - a.shares[0], HOTTEST_KEPT)
    .filter((row) => row.shares[0]);
  return rows.filter(({ position }) =>
    hottest.some((hot) => Math.abs(hot.position - position) <= KEPT_AROUND));
}

// A gap in positions is marked. A long listing starts with only its hottest parts.
function listing(title, headings, rows, noun) {
  const hottest = rows.reduce((a, b) => (b.shares[0] > a.shares[0] ? b : a));
  const shareCell = (value) =>
    (value ? tableCell(shareColumn("", () => value)) : element("td", { class: "number" }));
  const line = (row, index, shown) => {
    const node = element("tr", { "data-line": row.line }, row.shares.map(shareCell),
      row.cells.map((cell) => element("td", {}, cell)));
    node.classList.toggle("gap", index > 0 && row.position !== shown[index - 1].position + 1);
    node.classList.toggle("hottest", row === hottest && row.shares[0] > 0);
    return node;
  };
  const first = rows.length > LONGEST_UNFOLDED ? rowsNearHottest(rows) : rows;
  const body = element("tbody", {}, first.map(line));
  const head = element("tr", {}, headings.map((text) => element("th", { class: "number" }, text)),
    element("th", { colspan: rows[0].cells.length }, title));
  const box = element("div", { class: "listing", tabindex: 0 },
    element("table", {}, element("thead", {}, head), body));
  const unfold = element("button", {
    click: () => {
      fill(body, rows.map(line));
      box.focus({ preventScroll: true });
      unfold.remove();
    },
  }, `Show ${plural(rows.length - first.length, `more ${noun}`)}`);
  return [box, first.length < rows.length && unfold];
}

// Marks the rows that share a line with the one under the pointer.
function linkedListings(...children) {
  const link = ({ target }) => {
    const wanted = target.closest("tr")?.dataset.line;
    for (const row of both.querySelectorAll("tr[data-line]"))
      row.classList.toggle("linked", row.dataset.line === wanted);
  };
  const both = element("div", { class: "code", mouseover: link, mouseleave: link }, children);
  return both;
}
