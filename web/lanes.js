// The lanes of a timeline: which there are, and painting them.

const LANE_HEIGHT = 24;
const MOST_BARS = 400;
// From the bottom of a bar. Each has a colour in profile.css.
const STATES = ["running", "runnable", "lock", "disk", "page-fault", "network", "sleep", "other"];

// `activity` is a selection's. Gives its `sum`, and a lane for each value of the view's `key`:
// "thread" or "command". A lane's `period` and `busy` are those within the span, and `allBusy` is
// over all time.
function gatherLanes(activity, span, key, view) {
  const [first, last] = span;
  const newLane = (id) => ({ key, id, activity: [], period: 0, busy: 0, allBusy: 0, latest: null });
  const lanes = new Map();
  const sum = newLane(null);
  for (const each of activity) {
    const { context: { tid, command, state }, slice } = each.cell;
    const id = key === "thread" ? String(tid) : command;
    const lane = obtain(lanes, id, () => newLane(id));
    const busy = !state || state === "running" ? each.period : 0;
    lane.activity.push(each);
    lane.allBusy += busy;
    if (slice >= first && slice <= last) {
      lane.period += each.period;
      lane.busy += busy;
    }
    // A thread is named by what it ran last: a new process starts with its parent's name.
    if (!lane.latest || (slice - lane.latest.cell.slice || each.period - lane.latest.period) > 0)
      lane.latest = each;
    if (view[key] === undefined || view[key] === id) sum.activity.push(each);
  }
  return { key, sum, lanes: [...lanes.values()] };
}

// The chosen lane and those busiest in the span, in an order that neither choice changes.
function busiestLanes(lanes, view, limit) {
  const isChosen = (lane) => Number(view[lane.key] === lane.id);
  const order = (a, b) => isChosen(b) - isChosen(a) || b.busy - a.busy || b.period - a.period;
  return firstInOrder(lanes, order, limit)
    .sort((a, b) => b.allBusy - a.allBusy || byName(a.id, b.id));
}

function laneName({ key, id, latest }) {
  if (id === null) return "together";
  return key === "thread" ? `${latest.cell.context.command} ${id}` : id;
}

// By bar, the period of each state and their `total`. The bars cover a span of slices.
function barsOf(lane, slicesInBar, span) {
  const [first, last] = span;
  const bars = new Map();
  for (const { cell, period } of lane.activity) {
    if (cell.slice < first || cell.slice > last) continue;
    const bar = obtain(bars, Math.floor((cell.slice - first) / slicesInBar), () => ({ total: 0 }));
    const state = cell.context.state ?? "running";
    bar[state] = (bar[state] ?? 0) + period;
    bar.total += period;
  }
  return bars;
}

// The first lane is the sum, and has a scale of its own.
function paintLanes(canvas, lanes, rows, span) {
  const sliceCount = span[1] + 1 - span[0];
  const { context, width, style } = startPainting(canvas, rows * LANE_HEIGHT);
  const slicesInBar = Math.ceil(sliceCount / MOST_BARS);
  const barWidth = (width * slicesInBar) / sliceCount;
  const allBars = lanes.map((lane) => barsOf(lane, slicesInBar, span));
  const tallest = (some) =>
    some.flatMap((bars) => [...bars.values()]).reduce((most, bar) => Math.max(most, bar.total), 0);
  const [sumTop, threadTop] = [tallest(allBars.slice(0, 1)), tallest(allBars.slice(1))];
  const colors = STATES.map((state) => [state, style.getPropertyValue(`--${state}`)]);
  allBars.forEach((bars, lane) => {
    for (const [index, bar] of bars) {
      const [left, right] = [Math.round(index * barWidth), Math.round((index + 1) * barWidth)];
      let bottom = (lane + 1) * LANE_HEIGHT - 1;
      for (const [state, color] of colors.filter(([each]) => bar[each])) {
        const height = (bar[state] / (lane ? threadTop : sumTop)) * (LANE_HEIGHT - 3);
        bottom -= height;
        context.fillStyle = color;
        context.fillRect(left, bottom, Math.max(right - left, 1), height);
      }
    }
  });
}
