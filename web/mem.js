// The page of `mem report`.

const METHODS = {
  hardware: { share: "Accesses" },
  "timer-estimate": {
    share: "Est. time",
    caveat: "Estimate of time from timer samples: not a count of accesses, and no cache level.",
  },
  "first-touch": {
    share: "Touches",
    caveat: "First touches, from page faults: not accesses or time, and no cache level.",
  },
};

// A row has a label and for each series a percentage or null.
function barChart(series, rows) {
  const bar = (value, index) => element("div", { class: `bar series${index}` },
    value === null ? "not measured" :
                     [element("i", { style: { width: `${value * 0.8}%` } }), percent(value)]);
  const swatch = (name, index) => element("span", { class: `swatch series${index}` }, name);
  return [
    element("div", { class: "legend" }, series.map(swatch)),
    element("dl", { class: "bars" }, rows.map(([label, ...values]) =>
      [element("dt", {}, label), element("dd", {}, values.map(bar))])),
  ];
}

function loadChart(levels) {
  const loads = levels.rows.filter((row) => row.keys[0] === "LOAD");
  const total = (measure) => loads.reduce((sum, row) => sum + (measure(row) ?? 0), 0);
  const period = total((row) => row.period);
  const wait = total((row) => row.latency?.wait);
  const bars = (row) => [row.keys[1], share(row.period, period),
    ...(wait ? [row.latency ? share(row.latency.wait, wait) : null] : [])];
  return loads.length > 0 &&
    barChart(["Share of loads", ...(wait ? ["Share of their wait"] : [])], loads.map(bars));
}

// The columns that several tables have, and their keys in the view.
const VIEW_KEY_OF = { Object: "object", Field: "field", Symbol: "symbol" };

function choose(changes) {
  changeView(changes);
  document.getElementById("selection").focus({ preventScroll: true });
}

// The rows that agree with the view. Where the table lacks a chosen column, a note says so.
function memoryTable(id, event, view) {
  const { titles, rows, row_count: rowCount } = event[id];
  const { latency } = event;
  const chosen = Object.keys(VIEW_KEY_OF).filter((title) => VIEW_KEY_OF[title] in view);
  const [applied, ignored] =
    [true, false].map((has) => chosen.filter((title) => titles.includes(title) === has));
  const kept = rows.filter((row) =>
    applied.every((title) => row.keys[titles.indexOf(title)] === view[VIEW_KEY_OF[title]]));
  const cycles = (title, key) => latency && numberColumn(title, (row) => row.latency?.[key]);
  const keyColumn = (title, index) => ({
    ...textColumn(title, (row) => row.keys[index]),
    choose: VIEW_KEY_OF[title] && ((row) => choose({ [VIEW_KEY_OF[title]]: row.keys[index] })),
    isSubject: title === "Symbol",
  });
  return [
    ignored.length > 0 && note(`Not narrowed by ${ignored.join(" or ").toLowerCase()}.`),
    sortableTable(id, [
      latency?.wait > 0 &&
        shareColumn("Wait", (row) => row.latency && share(row.latency.wait, latency.wait)),
      shareColumn(METHODS[event.method].share, (row) => share(row.period, event.period)),
      numberColumn("Samples", (row) => row.samples),
      latency && numberColumn("Mean", (row) => row.latency?.mean, (mean) => fixed(mean, 1)),
      cycles("p50", "p50"), cycles("p90", "p90"), cycles("p99", "p99"),
      !titles.includes("Object") && rows.some((row) => row.type_only) &&
        shareColumn("Type only", (row) => share(row.type_only, row.samples)),
      ...titles.map(keyColumn),
    ], kept, { rowCount: rowCount - rows.length + kept.length }),
  ];
}

function selectionBar(view) {
  const keys = Object.values(VIEW_KEY_OF).filter((key) => key in view);
  const chip = (key) => element("button",
    { class: "chip", title: "Remove from the selection", click: () => choose({ [key]: null }) },
    `${key} ${view[key]}`);
  return element("div", { id: "selection", class: "toolbar", tabindex: -1 }, keys.map(chip),
    element("span", { class: "note", role: "status" }, keys.length ?
      "Shares are still of all samples." :
      "Choose an object, a field or a function to narrow the tables."));
}

function resolution(event) {
  const bars = [
    ["resolved to an address", event.resolved - event.object_only],
    ["resolved to an object only", event.object_only],
    ["followed no memory access", event.no_access],
    ...Object.entries(event.unresolved_causes).map(([why, samples]) =>
      [`unresolved: ${why}`, samples]),
    ["unresolved, but with a field from the register's type: [type only]", event.type_only],
  ].filter(([, samples]) => samples > 0);
  return section("resolution", "How the samples were resolved", barChart(["Share of samples"],
    bars.map(([label, samples]) => [label, share(samples, event.samples)])));
}

const data = JSON.parse(dataText);

function describeEvent(event, view) {
  const method = METHODS[event.method];
  const mayBeUnresolved = event.method === "timer-estimate" || event.unresolved > 0;
  const table = (id, title) =>
    event[id]?.rows.length > 0 && section(id, title, memoryTable(id, event, view));
  return [
    facts(
      ["Samples", count(event.samples)],
      event.samples !== event.unfiltered_samples &&
        ["Before the filters", count(event.unfiltered_samples)],
      event.latency && ["Mean latency", `${fixed(event.latency.mean, 1)} cycles`],
      event.latency && ["p99 latency", `${count(event.latency.p99)} cycles`],
      mayBeUnresolved && ["Unresolved", percent(share(event.unresolved, event.samples))],
      data.page_size && ["Pages are taken to be", `${count(data.page_size)} bytes`],
      data.line_size && ["Cache lines", `${data.line_size} bytes`],
    ),
    method.caveat && caveat(method.caveat),
    event.latency &&
      note(`${plural(event.latency.samples, "sample")} had a latency. Wait is the share of it; `,
        "Mean, p50, p90 and p99 are in cycles."),
    selectionBar(view),
    event.levels && section("levels", "Where accesses were served from",
      loadChart(event.levels), memoryTable("levels", event, view)),
    table("objects", "Data objects"),
    table("fields", "Fields"),
    table("code", "Code"),
    table("rows", "Rows"),
    mayBeUnresolved && resolution(event),
  ];
}

const hasChanged = viewWatcher(["event", ...Object.values(VIEW_KEY_OF)]);

startEventPage("mem report", data.recording, data,
  (contents, event, view) => hasChanged(view) && fill(contents, describeEvent(event, view)));
