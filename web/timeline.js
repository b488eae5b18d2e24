// What each thread did over time. A drag selects a span, and a click selects a lane.

const FIRST_LANES = 8;
const MORE_LANES = 40;
const MOST_LANES = 500;
const MOST_THREADS_UNGROUPED = 50; // With more, a lane is a command until one is chosen.
const SHORTEST_DRAG = 4; // In pixels.
const PIXELS_FOR_A_TICK = 110;

// The same span as --time takes it. A clock may be past what a double holds exactly.
function timeOption({ start, timeStep }, first, last) {
  const at = (slice) => BigInt(Math.round(start / timeStep) + slice) * BigInt(timeStep);
  const seconds = (nanoseconds) =>
    String(nanoseconds).padStart(10, "0").replace(/\d{9}$/, ".$&").replace(/\.?0*$/, "");
  return `--time ${seconds(at(first))},${seconds(at(last + 1) - BigInt(1))}`;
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
    this.zoom = element("button", { id: "zoom-time", click: () => this.toggleZoom() });
    this.canvas = element("canvas");
    this.area = element("div", {
      id: "lanes",
      tabindex: 0,
      role: "application",
      "aria-label": "Threads over time",
      "aria-describedby": "moment",
      pointerdown: (pointer) => this.startDrag(pointer),
      pointermove: (pointer) => (this.drag ? this.dragTo(pointer) : this.hover(pointer)),
      pointerup: (pointer) => this.drag && this.endDrag(pointer),
      pointercancel: () => this.markView(),
      pointerleave: hideTooltip,
      keydown: (key) => this.press(key),
      blur: () => this.markView(),
    }, this.canvas, this.marker);
    this.section = section("timeline", "Threads over time",
      element("div", { class: "timeline" }, this.names, this.area, element("span"), this.axis),
      element("div", { class: "toolbar" }, this.more, this.zoom, this.readout, this.legend));
    keepPainted(this.canvas, () => this.paint());
  }

  load(event, profile) {
    const states = new Set(profile.contexts.map((context) => context.state));
    const swatch = (state) => element("button",
      { class: `link swatch ${state}`, click: () => this.toggle("state", state) }, state);
    this.event = event;
    this.profile = profile;
    this.threadCount = new Set(profile.contexts.map((context) => context.tid)).size;
    this.isCrowded = this.threadCount > MOST_THREADS_UNGROUPED &&
      profile.contexts.some((context) => context.command !== profile.contexts[0].command);
    this.isUseful = profile.sliceCount > 1 || this.threadCount > 1;
    fill(this.legend, STATES.filter((state) => states.has(state)).map(swatch));
  }

  show(selected, view) {
    this.view = view;
    const [first, last] = spanIn(this.profile, view.window);
    const [from, to] = spanIn(this.profile, view.span ?? view.window);
    const isSound = first <= from && from <= to && to <= last && last < this.profile.sliceCount;
    this.window = isSound ? [first, last] : spanIn(this.profile); // The slices on screen.
    this.canZoomIn = "span" in view && view.span !== view.window;
    this.zoom.hidden = !this.canZoomIn && !("window" in view);
    fill(this.zoom, this.canZoomIn ? "Zoom to span" : "Show all time");
    const key = this.isCrowded && !("command" in view || "thread" in view) ? "command" : "thread";
    this.gathered = gatherLanes(selected.activity, spanIn(this.profile, view.span), key, view);
    fill(this.section.firstChild, key === "thread" ? "Threads over time" : ["Commands over time ",
      element("span", { class: "note" }, "Choose one to see its threads.")]);
    this.markView();
    this.paint();
  }

  toggle(key, value) {
    changeView({ [key]: this.view[key] === value ? null : value });
    this.area.focus({ preventScroll: true });
  }

  toggleZoom() {
    changeView({ window: this.canZoomIn ? this.view.span : null });
    if (this.zoom.hidden) this.area.focus({ preventScroll: true });
  }

  // How far across the screen a number of slices is, as a style.
  across(slices) {
    return `${share(slices, this.window[1] + 1 - this.window[0])}%`;
  }

  showMore() {
    this.laneLimit = Math.min(this.laneLimit + MORE_LANES, MOST_LANES);
    this.paint();
  }

  paint() {
    const { key, sum, lanes } = this.gathered;
    const { timeStep } = this.profile;
    const shown = busiestLanes(lanes, this.view, this.laneLimit);
    const name = (lane) => element("button", {
      class: "link",
      title: laneName(lane),
      "aria-pressed": this.view[key] === lane.id,
      click: () => this.toggle(key, lane.id),
    }, laneName(lane));
    const [start, end] = [this.window[0] * timeStep, (this.window[1] + 1) * timeStep];
    const tick = (time) =>
      element("span", { style: { left: this.across((time - start) / timeStep) } },
        start ? `${Number((time / 1e9).toFixed(9))} s` :
                duration(time).replace(/\.?0+ (?<=\.\d+ )/, " "));
    const tickCount = Math.max(widthOf(this.canvas) / PIXELS_FOR_A_TICK, 2);
    this.shown = [sum, ...shown];
    fill(this.names, element("b", {}, laneName(sum)), shown.map(name));
    const fits = (time) => time >= start && time < end - (0.5 * (end - start)) / tickCount;
    fill(this.axis, end > 0 && ticks(start, end, tickCount).filter(fits).map(tick));
    fill(this.more, `Show more of ${plural(lanes.length, key)}`);
    this.more.hidden = shown.length === lanes.length || this.laneLimit === MOST_LANES;
    // Its height stays, so that what is below it does not move under the pointer.
    const rows = 1 + Math.min(this.threadCount, this.laneLimit);
    paintLanes(this.canvas, this.shown, rows, this.window);
  }

  under({ clientX, clientY }) {
    const { left, top, width } = this.area.getBoundingClientRect();
    const [first, last] = this.window;
    return {
      slice: first + Math.floor(((clientX - left) / width) * (last + 1 - first)),
      lane: this.shown[Math.floor((clientY - top) / LANE_HEIGHT)],
    };
  }

  hover(pointer) {
    const { slice, lane } = this.under(pointer);
    const bar = lane && barsOf(lane, 1, [slice, slice]).get(0);
    const part = (state) => bar[state] > 0 &&
      element("div", { class: `swatch ${state}` }, this.legend.children.length > 0 && `${state}: `,
        periodText(this.event, bar[state]));
    if (!lane) hideTooltip();
    else showTooltip(pointer, element("b", {}, laneName(lane)),
      this.profile.timeStep > 0 && `, ${spanText(this.profile, [slice, slice])}`,
      bar && STATES.map(part));
  }

  startDrag(pointer) {
    if (pointer.button) return;
    this.area.setPointerCapture(pointer.pointerId);
    this.drag = { from: pointer.clientX, slice: this.under(pointer).slice, hasMoved: false };
  }

  dragTo(pointer) {
    this.drag.hasMoved ||= Math.abs(pointer.clientX - this.drag.from) >= SHORTEST_DRAG;
    if (!this.drag.hasMoved) return;
    hideTooltip();
    this.mark(this.drag.slice, this.under(pointer).slice);
  }

  endDrag(pointer) {
    const { lane } = this.under(pointer);
    const { hasMoved } = this.drag;
    this.drag = null;
    if (hasMoved) this.select();
    else if (lane) this.toggle(lane.key, lane.id);
  }

  markView() {
    const hasSpan = "span" in this.view;
    const [first, last] = hasSpan ? spanIn(this.profile, this.view.span) : [0, 0];
    this.drag = null;
    this.mark(first, last);
    if (hasSpan) return;
    this.marker.hidden = true;
    fill(this.readout, this.profile.timeStep ?
      "Drag to select a span, or use the arrow keys, with Shift, and Enter." :
      "The page has no times: a recording needs them, and one from a pipe needs --time-quantum.");
  }

  mark(anchor, cursor) {
    if (!this.profile.timeStep) return;
    [this.anchor, this.cursor] =
      [anchor, cursor].map((slice) => Math.max(this.window[0], Math.min(slice, this.window[1])));
    this.span = [Math.min(this.anchor, this.cursor), Math.max(this.anchor, this.cursor)];
    const [first, last] = this.span;
    this.marker.hidden = false;
    this.marker.style.left = this.across(first - this.window[0]);
    this.marker.style.width = this.across(last + 1 - first);
    fill(this.readout, `${spanText(this.profile, this.span)}: `,
      element("code", {}, timeOption(this.profile, first, last)));
  }

  select() {
    if (!this.marker.hidden) changeView({ span: numbersText(this.span) });
  }

  press(key) {
    const moveTo = (slice) => () => this.mark(key.shiftKey ? this.anchor : slice, slice);
    const tenth = Math.ceil((this.window[1] + 1 - this.window[0]) / 10);
    act(key, {
      ArrowLeft: moveTo(this.cursor - 1),
      ArrowRight: moveTo(this.cursor + 1),
      PageUp: moveTo(this.cursor - tenth),
      PageDown: moveTo(this.cursor + tenth),
      Home: moveTo(0),
      End: moveTo(Infinity),
      Enter: () => this.select(),
      Escape: () => {
        changeView({ span: null, window: null });
        this.markView();
      },
    });
  }
}
