// The page of `report`.

function profileTable({ titles, rows, row_count: rowCount }, base) {
  const hasChildren = rows.some((row) => "children" in row);
  return sortableTable([
    hasChildren && shareColumn("Children", (row) => share(row.children, base)),
    shareColumn("Self", (row) => share(row.period, base)),
    numberColumn("Samples", (row) => row.samples),
    ...titles.map((title, index) => textColumn(title, (row) => row.keys[index])),
  ], rows, rowCount);
}

const data = JSON.parse(dataText);

startEventPage("report", data, (event) => [
  facts(
    ["Samples", count(event.samples)],
    ["Period", count(event.period)],
    event.period !== event.base && ["Kept by the filters", percent(share(event.period, event.base))],
    ...Object.entries(event.cores).map(([core, period]) =>
      [`On ${core}`, percent(share(period, event.base))]),
  ),
  event.callers && section("graph", "Flame graph", new FlameGraph(event).elements()),
  section("rows", "Where the samples fell", profileTable(event.table, event.base)),
  event.lines && section("lines", "Source lines", profileTable(event.lines, event.base)),
]);
