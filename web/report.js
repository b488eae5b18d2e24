// The page of `report`.

const data = JSON.parse(dataText);
const names = readNames(data);
const functionData = {
  texts: data.source && new Map(data.source.map(([file, line, text]) => [`${file}:${line}`, text])),
  code: data.code,
  files: names.files,
  hasCallers: data.has_callers,
};
const VIEW_KEY_OF = { comm: "command", tid: "thread", state: "state" };

function weightColumns(hasChildren, base) {
  return [
    hasChildren && shareColumn("Children", (row) => share(row.children, base)),
    shareColumn("Self", (row) => share(row.period, base)),
    numberColumn("Samples", (row) => row.samples),
  ];
}

function withinLimit(rows, periodOf, base) {
  const limit = data.percent_limit;
  return limit ? rows.filter((row) => share(periodOf(row), base) >= limit) : rows;
}

// As it was counted when the page was written.
function writtenTable({ titles, rows, row_count: rowCount }, base) {
  return sortableTable("rows", [
    ...weightColumns(rows.some((row) => "children" in row), base),
    ...titles.map((title, index) => textColumn(title, (row) => row.keys[index])),
  ], rows, { rowCount });
}

function selectedTable(counter, selected, titles, base) {
  const frameOf = (row) => row.place.frame;
  const column = (key, index) => {
    const [title, value] = [titles[index], counter.reader(key)];
    if (key === "symbol") return functionColumn(title, frameOf);
    if (key === "dso") return binaryColumn(title, frameOf);
    return VIEW_KEY_OF[key] ?
      choosingColumn(title, value, (row) => ({ [VIEW_KEY_OF[key]]: value(row) })) :
      textColumn(title, value);
  };
  const rows = withinLimit(counter.rows(selected), (row) => row.children || row.period, base);
  const time = data.sort[0] === "time" ? counter.reader("time") : () => 0;
  // Of two with the same children, the caller has less of its own, and comes first.
  const order = (a, b) => time(a) - time(b) ||
    (counter.hasChildren ? b.children - a.children || a.period - b.period : b.period - a.period);
  return sortableTable("rows",
    [...weightColumns(counter.hasChildren, base), ...data.sort.map(column)], rows, { order });
}

function lineTable(selected, base) {
  const rows = withinLimit(selected.sampledLines(), (row) => row.period, base);
  return rows.length > 0 && section("lines", "Source lines", sortableTable("lines", [
    ...weightColumns(false, base),
    textColumn("Source:Line", (row) => lineText(names, row)),
    binaryColumn("Shared Object", (row) => row.frame),
    functionColumn("Symbol", (row) => row.frame),
  ], rows, { order: (a, b) => b.period - a.period }));
}

function eventFacts(event) {
  const time = event.name === "wall-time" ? "Wall time of all threads" : "CPU time";
  return facts(
    ["Samples", count(event.samples)],
    [isClock(event) ? time : "Counted", periodText(event, event.period)],
    event.period !== event.base &&
      ["Kept by the filters", percent(share(event.period, event.base))],
    ...Object.entries(event.cores).map(([core, period]) =>
      [`On ${core}`, percent(share(period, event.base))]),
  );
}

class ReportPage {
  constructor() {
    const swatch = (kind) => names.frames.some((frame) => frame.kind === kind) &&
      element("span", { class: `swatch ${kind}` }, kind);
    this.hasChanged = selectionWatcher();
    this.bar = element("div", { id: "selection", class: "toolbar", tabindex: -1 });
    this.panel = element("section", { id: "function", tabindex: -1 });
    this.tables = element("div");
    this.timeline = new Timeline();
    this.graph = new FlameGraph({
      legend: Object.keys(HUES).map(swatch),
      colorOf: kindColor,
      describe: (box) => [this.shares(box.period),
        box.self > 0 && `, self ${percent(share(box.self, this.base))}`,
        `, ${periodText(this.event, box.period)}`],
      matched: (test) => this.shares(this.sides[0].periodThrough(test)),
    });
  }

  shares(period) {
    const ofAll = percent(share(period, this.event.base));
    return this.isNarrowed ?
      `${percent(share(period, this.base))} of the selection (${ofAll} of all)` :
      ofAll;
  }

  load(contents, event) {
    this.event = event;
    this.profile = new Profile(names, event.stacks);
    this.whole = new Selected(this.profile, {});
    this.counter = new RowCounter(this.profile, data.sort, data.children);
    this.timeline.load(event, this.profile);
    fill(contents, eventFacts(event), this.bar, this.timeline.isUseful && this.timeline.section,
      this.graph.section, this.panel, this.tables);
  }

  describe({ period, samples }) {
    if (!this.isNarrowed)
      return "Choose a frame, a thread, a span or a name in a table to narrow the whole page.";
    if (!period && !samples) return "No sample fits all of these choices: remove one.";
    return `Shares are of this selection: ${percent(share(period, this.event.base))} of all, ${
      plural(samples, "sample")}, ${periodText(this.event, period)}.`;
  }

  select(view) {
    const { event, profile, counter } = this;
    this.isNarrowed = isNarrowed(view);
    const selected = this.isNarrowed ? new Selected(profile, view) : this.whole;
    const path = view.function ?? view.ending ?? view.zoom;
    const frame = names.frames[numbersIn(path).at(-1)];
    this.sides = [selected];
    const base = this.base = this.isNarrowed ? selected.period : event.base;
    fill(this.bar, selectionChips(profile, view),
      element("span", { class: "note", role: "status" }, this.describe(selected)));
    if (this.timeline.section.isConnected) this.timeline.show(selected, view);
    this.panel.hidden = !frame || frame.kind === "command";
    fill(this.panel, !this.panel.hidden && describeFunction(selected, frame, view,
      { ...functionData, event, base }));
    // Only the written table has the lines of callers, and the offsets of code that has no lines.
    const isWritten = !this.isNarrowed && data.sort.some((key) => key.startsWith("src"));
    fill(this.tables,
      section("rows", "Where the samples fell",
        isWritten ? writtenTable(event.table, base) :
                    selectedTable(counter, selected, event.table.titles, base)),
      lineTable(selected, base));
  }

  show(contents, event, view) {
    if (!event.stacks) {
      fill(contents, eventFacts(event),
        section("rows", "Where the samples fell", writtenTable(event.table, event.base)));
      return;
    }
    if (event !== this.event) this.load(contents, event);
    if (this.hasChanged(view)) this.select(view);
    this.graph.show(this.sides, view);
  }
}

const page = new ReportPage();
startEventPage(
  "report", data.recording, data, (contents, event, view) => page.show(contents, event, view));
