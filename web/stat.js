// The page of `stat -I`. Its data is a heading and then the lines of `stat -j`.

const UNIT_KEYS = ["cpu", "core", "die", "socket", "node", "thread"];

// While stat is still writing, the last line may be incomplete: it has no line end yet.
const [heading, ...rows] = dataText.split("\n").slice(0, -1).map((line) => JSON.parse(line));

function readingOf(row) {
  const value = "metric" in row ? row["metric-value"] : Number(row["counter-value"]);
  return Number.isFinite(value) ? value : null;
}

// An event's row may hold a ratio too, such as CPUs utilized. A rate would repeat its chart.
function withRatio(row) {
  const unit = row["metric-unit"];
  if ("metric" in row || !unit || unit.endsWith("/sec")) return [row];
  const status = row["metric-status"];
  // As in perf's output, the unit of a percentage is only "of all branches".
  const names = unit.startsWith("of all ") ? { metric: row.event, unit: `% ${unit}` } :
                                             { metric: unit, unit: `from ${row.event}` };
  return [row, { ...row, ...names, status, isRatio: true }];
}

// A chart for each event or metric, and in it a series for each CPU, thread or other unit.
function gatherCharts(readings) {
  const charts = new Map();
  const times = [];
  let seen = new Map();
  for (const row of readings) {
    if (row.interval !== times.at(-1)) {
      times.push(row.interval);
      seen = new Map();
    }
    const unitKey = UNIT_KEYS.find((key) => key in row);
    const name = unitKey ? `${unitKey} ${row[unitKey]}` : "";
    const title = (row.metric ?? row.event) + (row.cgroup ? ` in ${row.cgroup}` : "");
    // An event that was asked for twice has two charts.
    const repeat = obtain(seen, JSON.stringify([title, row.unit, name]), () => []).push(row);
    const chart = obtain(charts, JSON.stringify([repeat, title, row.unit]),
      () => ({ title, row, series: new Map(), remarks: new Set() }));
    const point = {
      from: times.at(-2) ?? 0,
      until: row.interval,
      value: readingOf(row),
      status: row.status,
      // A ratio's other event may have been counted for less.
      coverage: row.isRatio ? undefined : row["pcnt-running"],
    };
    obtain(chart.series, name, () => ({ name, points: [] })).points.push(point);
    if (row.reason) chart.remarks.add(`Gaps: ${row.reason.replace(/^never ran: /, "")}`);
    if (row.note) chart.remarks.add(row.note);
  }
  return { charts: [...charts.values()], times };
}

function hasValues({ series }) {
  return [...series.values()].some(({ points }) => points.some(({ value }) => value !== null));
}

function describeChart({ title, row, series, remarks }, times) {
  const unit = "metric" in row ? row.unit : `${row.unit || "count"} in each interval`;
  return element("section", { class: "chart" },
    element("h2", {}, `${title} `, element("span", { class: "note" }, unit)),
    timeChart(title, [...series.values()], times),
    [...remarks].map((remark) => note(remark)));
}

// One notice for all the charts that have no values for the same reason.
function describeEmpty(charts) {
  const titles = new Map();
  for (const { title, row } of charts)
    obtain(titles, row.reason ?? statusText(row.status), () => new Set()).add(title);
  return [...titles].map(([reason, some]) =>
    warning(element("strong", {}, `No values for ${[...some].join(", ")}: `), reason));
}

function pageSubject({ subject, command }) {
  if (!command) return subject;
  return command.startsWith(subject) ? command : `${subject}, during ${command}`;
}

const { charts, times } = gatherCharts(rows.flatMap(withRatio));

fill(startPage("stat", pageSubject(heading)),
  facts(
    ["Interval", `${count(heading.interval_ms)} ms`],
    ["Intervals", count(times.length)],
    ["Elapsed", `${(times.at(-1) ?? 0).toFixed(3)} s`],
  ),
  describeEmpty(charts.filter((chart) => !hasValues(chart))),
  rows.some((row) => row.status === "scaled") &&
    caveat("Dashed values are estimates, scaled up from the part of the time that was counted."),
  note("A gap is an interval with no value, and the last interval may be short. ",
    "Point at a chart, or use the arrow keys, to read it."),
  element("div", { class: "charts" },
    charts.filter(hasValues).map((chart) => describeChart(chart, times))));
