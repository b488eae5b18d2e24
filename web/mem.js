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

// A row has a label and a percentage for each series.
function barChart(series, rows) {
  const bar = (value, index) => element("div", { class: `bar series${index}` },
    element("i", { style: { width: `${value * 0.8}%` } }), percent(value));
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
    ...(wait ? [share(row.latency?.wait ?? 0, wait)] : [])];
  return loads.length > 0 &&
    barChart(["Share of loads", ...(wait ? ["Share of their wait"] : [])], loads.map(bars));
}

function memoryTable(event, { titles, rows, row_count: rowCount }) {
  const { latency } = event;
  const cycles = (title, key) => latency && numberColumn(title, (row) => row.latency?.[key]);
  return sortableTable([
    latency?.wait > 0 &&
      shareColumn("Wait", (row) => row.latency && share(row.latency.wait, latency.wait)),
    shareColumn(METHODS[event.method].share, (row) => share(row.period, event.period)),
    numberColumn("Samples", (row) => row.samples),
    latency && numberColumn("Mean", (row) => row.latency?.mean, (mean) => mean.toFixed(1)),
    cycles("p50", "p50"), cycles("p90", "p90"), cycles("p99", "p99"),
    !titles.includes("Object") && rows.some((row) => row.type_only) &&
      shareColumn("Type only", (row) => share(row.type_only, row.samples)),
    ...titles.map((title, index) => textColumn(title, (row) => row.keys[index])),
  ], rows, rowCount);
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

function describeEvent(event) {
  const { caveat } = METHODS[event.method];
  const mayBeUnresolved = event.method === "timer-estimate" || event.unresolved > 0;
  const table = (id, title) =>
    event[id]?.rows.length > 0 && section(id, title, memoryTable(event, event[id]));
  return [
    facts(
      ["Samples", count(event.samples)],
      event.samples !== event.unfiltered_samples &&
        ["Before the filters", count(event.unfiltered_samples)],
      event.latency && ["Mean latency", `${event.latency.mean.toFixed(1)} cycles`],
      event.latency && ["p99 latency", `${count(event.latency.p99)} cycles`],
      mayBeUnresolved && ["Unresolved", percent(share(event.unresolved, event.samples))],
      data.page_size && ["Pages are taken to be", `${count(data.page_size)} bytes`],
      data.line_size && ["Cache lines", `${data.line_size} bytes`],
    ),
    caveat && warning(caveat),
    event.levels && section("levels", "Where accesses were served from",
      loadChart(event.levels), memoryTable(event, event.levels)),
    table("objects", "Data objects"),
    table("fields", "Fields"),
    table("code", "Code"),
    table("rows", "Rows"),
    mayBeUnresolved && resolution(event),
  ];
}

startEventPage(
  "mem report", data.recording, data, (contents, event) => fill(contents, describeEvent(event)));
