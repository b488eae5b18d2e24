// What each thread did over time. A drag selects a span, and a thread's name selects the thread.

const LANE_HEIGHT = 24;
const FIRST_LANES = 6;
const MORE_LANES = 40;
const MOST_LANES = 500;
const MOST_BARS = 400;
// From the bottom of a bar. Each has the colour of a series of charts.css.
const STATE_SERIES = {
  running: 2,
  runnable: 6,
  lock: 4,
  disk: 1,
  "page-fault": 3,
  network: 0,
  sleep: 5,
  other: 7
};

// The first lane is the sum of the selected threads, and the others follow, heaviest first.
function gatherLanes(activity, view) {
  const [first = 0, last = Infinity] = numbersIn(view.span);
  const threads = new Map();
  const sum = { activity: [], period: 0 };
  for (const each of activity) {
    const { context: { tid, command, state }, slice } = each.cell;
    const lane =
      obtain(threads, tid, () => ({ tid, activity: [], period: 0, busy: 0, latest: -1 }));
    const period = slice >= first && slice <= last ? each.period : 0;
    lane.activity.push(each);
    lane.period += period;
    lane.busy += !state || state === "running" ? period : 0;
    if (slice > lane.latest || (slice === lane.latest && each.period > lane.latestPeriod))
      Object.assign(lane, { command, latest: slice, latestPeriod: each.period });
    if (view.thread === undefined || view.thread === String(tid)) sum.activity.push(each);
  }
  const isChosen = (lane) => Number(view.thread === String(lane.tid));
  return [sum, ...[...threads.values()].sort((a, b) =>
    isChosen(b) - isChosen(a) || b.busy - a.busy || b.period - a.period || a.tid - b.tid)];
}

class Timeline {
  constructor() {
    this.laneLimit = FIRST_LANES;
    this.anchor = 0;
    this.cursor = 0;
    this.names = element("div", { class: "lane-names" });
    this.legend = element("span", { class: "legend" });
    this.readout = element("span", { id: "moment", class: "note", role: "status" });
    this.marker = element("div", { class: "span" });
    this.axis = element("div", { class: "axis note" });
    this.more = element("button", { id: "more-threads", click: () => this.showMore() });
    this.canvas = element("canvas");
    this.lanes = element("div", {
      id: "lanes",
      tabindex: 0,
      role: "application",
      "aria-label": "Threads over time",
      "aria-describedby": "moment",
      pointerdown: (pointer) => this.startDrag(pointer),
      pointermove: (pointer) => this.isDragging && this.mark(this.anchor, this.sliceUnder(pointer)),
      pointerup: () => this.isDragging && this.select(),
      pointercancel: () => this.markView(),
      keydown: (key) => this.press(key),
    },
      this.canvas, this.marker);
    this.section = section("timeline", "Threads over time",
      element("div", { class: "timeline" }, this.names, this.lanes, element("span"), this.axis),
      element("div", { class: "toolbar" }, this.more, this.readout, this.legend));
    keepPainted(this.canvas, () => this.paint());
  }

  show(selected, view) {
    const states = new Set(selected.profile.contexts.map((context) => context.state));
    const swatch = (state) => states.has(state) && element("button", {
      class: `link swatch series${STATE_SERIES[state]}`, click: () => this.choose({ state }),
    }, state);
    this.profile = selected.profile;
    this.view = view;
    this.all = gatherLanes(selected.activity, view);
    fill(this.legend, Object.keys(STATE_SERIES).map(swatch));
    fill(this.axis, [0, 0.5, 1].map((part) =>
      element("span", {}, duration(part * this.profile.sliceCount * this.profile.timeStep))));
    this.markView();
    this.paint();
  }

  choose(changes) {
    changeView(changes);
    this.lanes.focus({ preventScroll: true });
  }

  showMore() {
    this.laneLimit = Math.min(this.laneLimit + MORE_LANES, MOST_LANES);
    this.paint();
  }

  // By bar, a map from state to period.
  barsOf(lane, slicesInBar) {
    const bars = new Map();
    for (const { cell, period } of lane.activity) {
      const bar = obtain(bars, Math.floor(cell.slice / slicesInBar), () => ({ total: 0 }));
      const state = cell.context.state ?? "running";
      bar[state] = (bar[state] ?? 0) + period;
      bar.total += period;
    }
    return bars;
  }

  paint() {
    const shown = this.all.slice(0, this.laneLimit + 1);
    const name = ({ tid, command }) => {
      const isChosen = this.view.thread === String(tid);
      return element("button", {
        class: "link",
        "aria-pressed": isChosen,
        click: () => this.choose({ thread: isChosen ? null : tid }),
      },
        `${command} ${tid}`);
    };
    fill(this.names, element("b", {}, "together"), shown.slice(1).map(name));
    fill(this.more, `Show more of ${count(this.all.length - 1)} threads`);
    this.more.hidden = shown.length === this.all.length || this.laneLimit === MOST_LANES;

    const { context, width, style } = startPainting(this.canvas, shown.length * LANE_HEIGHT);
    const slicesInBar = Math.ceil(this.profile.sliceCount / MOST_BARS);
    const barWidth = (width * slicesInBar) / this.profile.sliceCount;
    const lanes = shown.map((lane) => this.barsOf(lane, slicesInBar));
    const tallest = (some) => some.flatMap((bars) => [...bars.values()])
                                .reduce((most, bar) => Math.max(most, bar.total), 0);
    const [sumTop, threadTop] = [tallest(lanes.slice(0, 1)), tallest(lanes.slice(1))];
    const colors = Object.entries(STATE_SERIES).map(([state,
      series]) => [state, style.getPropertyValue(`--series${series}`)]);
    lanes.forEach((bars, lane) => {
      for (const [index, bar] of bars) {
        const [left, right] = [Math.round(index * barWidth), Math.round((index + 1) * barWidth)];
        let bottom = (lane + 1) * LANE_HEIGHT - 1;
        for (const [state, color] of colors.filter(([each]) => bar[each])) {
          const height = (bar[state] / (lane ? threadTop : sumTop)) * (LANE_HEIGHT - 3);
          context.fillStyle = color;
          context.fillRect(left, bottom -= height, Math.max(right - left, 1), height);
        }
      }
    });
  }

  sliceUnder({ clientX }) {
    const { left, width } = this.lanes.getBoundingClientRect();
    return Math.floor(((clientX - left) / width) * this.profile.sliceCount);
  }

  startDrag(pointer) {
    if (pointer.button) return;
    this.lanes.setPointerCapture(pointer.pointerId);
    this.isDragging = true;
    this.mark(this.sliceUnder(pointer), this.sliceUnder(pointer));
  }

  markView() {
    const span = numbersIn(this.view.span);
    this.isDragging = false;
    this.mark(span[0] ?? 0, span.at(-1) ?? 0);
    this.marker.hidden = !span.length;
    if (!span.length)
      fill(this.readout, "Drag to select a span, or use the arrow keys, with Shift, and Enter.");
  }

  mark(anchor, cursor) {
    const { sliceCount, start, timeStep } = this.profile;
    [this.anchor, this.cursor] =
      [anchor, cursor].map((slice) => Math.max(0, Math.min(slice, sliceCount - 1)));
    this.span = [Math.min(this.anchor, this.cursor), Math.max(this.anchor, this.cursor)];
    const [first, last] = this.span;
    const clock = (slice, less) => ((start + slice * timeStep - less) / 1e9).toFixed(9);
    this.marker.hidden = false;
    this.marker.style.left = `${share(first, sliceCount)}%`;
    this.marker.style.width = `${share(last + 1 - first, sliceCount)}%`;
    fill(this.readout,
      `${spanText(this.profile, first, last)}: --time ${clock(first, 0)},${clock(last + 1, 1)}`);
  }

  select() {
    this.isDragging = false;
    changeView({ span: numbersText(this.span) });
  }

  press(key) {
    const moveTo = (slice) => () => this.mark(key.shiftKey ? this.anchor : slice, slice);
    act(key, {
      ArrowLeft: moveTo(this.cursor - 1),
      ArrowRight: moveTo(this.cursor + 1),
      Home: moveTo(0),
      End: moveTo(Infinity),
      Enter: () => this.select(),
      Escape: () => {
        changeView({ span: null });
        this.markView();
      },
    });
  }
}
