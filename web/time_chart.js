// A chart over time. A value is a level across its interval, and a missing one is a gap.
// A series has a name and points, each with `from`, `until`, `value` (or null), `status` and
// `coverage`, the percentage of the interval that was counted.

const PLOT = { left: 52, right: 590, top: 10, bottom: 170, width: 600, height: 192 };
const SERIES_COLORS = 8;
const axisNumbers =
  new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const precision = {
  maximumFractionDigits: 2,
  maximumSignificantDigits: 3,
  roundingPriority: "morePrecision"
};
const exactNumbers = new Intl.NumberFormat("en", precision);

// Every chart's way to move its cursor: they all show the same interval.
const cursorMovers = [];

// Through the values that are scaled, or through the others.
function stepPath(points, areScaled, x, y) {
  const isDrawn = (point) => point.value !== null && (point.status === "scaled") === areScaled;
  return points.map((point, index) => {
    if (!isDrawn(point)) return "";
    const before = points[index - 1];
    const isJoined = before && before.value !== null && before.until === point.from;
    const move = isJoined && isDrawn(before) ?
      "" : `M${x(point.from)} ${y((isJoined ? before : point).value)}`;
    return `${move}V${y(point.value)}H${x(point.until)}`;
  }).join("");
}

function statusText(status) {
  return {
    "never-ran": "not counted, as the event did not run",
    unavailable: "not available",
    "zero-denominator": "no value, as its divisor is zero",
  }[status] ?? "no value";
}

function pointText(point) {
  if (!point) return "no reading";
  if (point.value === null) return statusText(point.status);
  const value = exactNumbers.format(point.value);
  if (point.status !== "scaled") return value;
  return `${value} (estimate${point.coverage ? `, counted ${point.coverage}% of the time` : ""})`;
}

// `times` are the ends of all the intervals, ascending.
function timeChart(title, allSeries, times) {
  const values = allSeries.flatMap((series) => series.points.map((point) => point.value ?? 0));
  const levels = ticks(values.reduce((a, b) => Math.min(a, b), 0),
    values.reduce((a, b) => Math.max(a, b), 0));
  const end = times.at(-1);
  const between = (from, to, part) => Math.round((from + (to - from) * part) * 100) / 100;
  const x = (time) => between(PLOT.left, PLOT.right, time / end);
  const y = (value) =>
    between(PLOT.bottom, PLOT.top, (value - levels[0]) / (levels.at(-1) - levels[0]));
  const color = (index) => `series${index % SERIES_COLORS}`;
  const cursor = shape("rect", { class: "cursor", y: PLOT.top, height: PLOT.bottom - PLOT.top });
  const readout = element("p", { class: "readout", role: "status" });
  const pointsByTime =
    allSeries.map(({ points }) => new Map(points.map((point) => [point.until, point])));
  let chosen;

  function moveCursor(index) {
    chosen = Math.max(0, Math.min(index, times.length - 1));
    const from = x(times[chosen - 1] ?? 0);
    cursor.setAttribute("x", from);
    cursor.setAttribute("width", Math.max(x(times[chosen]) - from, 1));
    fill(readout, element("span", { class: "note" }, `to ${times[chosen].toFixed(3)} s`),
      allSeries.map(({ name }, number) =>
        element("span", { class: `swatch ${color(number)}` }, name && `${name}: `,
          pointText(pointsByTime[number].get(times[chosen])))));
  }

  const choose = (index) => cursorMovers.forEach((move) => move(index));

  function follow({ clientX }) {
    const box = chart.getBoundingClientRect();
    const at = ((clientX - box.left) / box.width) * PLOT.width;
    choose(times.findLastIndex((time) => x(time) < at) + 1);
  }

  const press = (key) => act(key, {
    ArrowLeft: () => choose(chosen - 1),
    ArrowRight: () => choose(chosen + 1),
    Home: () => choose(0),
    End: () => choose(Infinity),
  });
  const trace = ({ points }, index) => [false, true].map((areScaled) => {
    const d = stepPath(points, areScaled, x, y);
    return d && shape("path", { class: `trace ${color(index)} ${areScaled ? "scaled" : ""}`, d });
  });
  const chart = shape("svg", {
    viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, tabindex: 0, role: "application",
    "aria-label": `${title} over time`, pointermove: follow, pointerdown: follow,
    keydown: press,
  },
  cursor,
  levels.map((level) => [
    shape("path", { class: "grid", d: `M${PLOT.left} ${y(level)}H${PLOT.right}` }),
    shape("text", { x: PLOT.left - 6, y: y(level) + 4, "text-anchor": "end" },
      axisNumbers.format(level)),
  ]),
  ticks(0, end).filter((time) => time <= end).map((time) =>
    shape("text", { x: x(time), y: PLOT.height - 4, "text-anchor": "middle" },
      `${exactNumbers.format(time)} s`)),
  allSeries.map(trace));
  cursorMovers.push(moveCursor);
  moveCursor(0);
  return [chart, readout];
}
