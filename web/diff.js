// The page of `diff`, and of `compare`.

const Z_FOR_95_PERCENT = 1.96;
const data = JSON.parse(dataText);
const names = readNames(data);
const isCounted = Boolean(data.comparison?.commands[0].simulator);

function relativeChange(before, after) {
  if (!before) return after ? "new" : "none";
  return `${after >= before ? "+" : ""}${fixed(share(after - before, before), 1)}%`;
}

// Red grew and blue shrank. The colour is full where a frame doubled or halved.
function changeColor(before, after, isNoise) {
  const change = isNoise ? 0 : (after - before) / (after + before);
  const strength = change ? Math.min(0.25 + Math.abs(change) * 2.25, 1) : 0;
  const lightness = darkScheme.matches ? 26 + 12 * strength : 89 - 18 * strength;
  return `hsl(${change > 0 ? 5 : 215} ${80 * strength}% ${lightness}%)`;
}

// As src/profile/difference.c finds it.
function samplingError(weights, totals) {
  const variance = weights.reduce((sum, weight, side) => {
    const seen = weight.samples ? weight : totals[side];
    return sum + (seen.period / Math.max(seen.samples, 1)) ** 2 * Math.max(weight.samples, 1);
  }, 0);
  return Z_FOR_95_PERCENT * Math.sqrt(variance);
}

// For a frame, whose samples are taken to have their recordings' mean periods.
function isWithinError(periods, totals) {
  const weights = periods.map((period, side) =>
    ({ period, samples: (period / (totals[side].period || 1)) * totals[side].samples }));
  return !isCounted && Math.abs(periods[1] - periods[0]) <= samplingError(weights, totals);
}

// By function and, for a wait, its state: the period and samples of each side.
function ownCosts(sides) {
  const { frames, frame, spots, stackNode, stackSpot, stackCount } = sides[0].profile;
  const costs = new Map();
  for (let stack = 0; stack < stackCount; stack++) {
    if (!sides.some((selected) => selected.stackPeriods[stack])) continue;
    const own = spots[stackSpot[stack]].frame;
    const last = frames[frame[stackNode[stack]]];
    const wait = last.kind === "wait" ? last : null;
    const { weights } = obtain(costs, own.id + frames.length * (wait ? wait.id + 1 : 0),
      () => ({ frame: own, wait, weights: sides.map(() => ({ period: 0, samples: 0 })) }));
    sides.forEach((selected, side) => {
      weights[side].period += selected.stackPeriods[stack];
      weights[side].samples += selected.stackSamples[stack];
    });
  }
  return [...costs.values()];
}

function changeTable(event, sides, totals) {
  const hasStates = event.name === "wall-time";
  const rows = ownCosts(sides).map(({ frame, wait, weights }) => {
    const [before, after] = weights.map((weight) => weight.period);
    const isNoise = !isCounted && Math.abs(after - before) <= samplingError(weights, totals);
    const state = wait?.name.slice(1, -1) ?? "running";
    return { frame, state, before, after, change: after - before, isNoise };
  });
  const amount = (period) => (isClock(event) ? duration(period) : count(period));
  const toned = (row, text) => element("span",
    { class: row.isNoise || !row.change ? "faint" : row.change > 0 ? "grew" : "shrank" }, text);
  const changeText = (change, row) =>
    toned(row, `${row.isNoise ? "~ " : ""}${change < 0 ? "-" : "+"}${amount(Math.abs(change))}`);
  return [
    sortableTable("rows", [
      numberColumn("Before", (row) => row.before, amount),
      numberColumn("After", (row) => row.after, amount),
      numberColumn("Change", (row) => row.change, changeText),
      numberColumn("Relative", (row) => (row.before ? row.change / row.before : Number.MAX_VALUE),
        (_, row) => toned(row, relativeChange(row.before, row.after))),
      hasStates && choosingColumn("State", (row) => row.state, ({ state }) => ({ state })),
      binaryColumn("Shared Object", (row) => row.frame),
      functionColumn("Symbol", (row) => row.frame),
    ], rows, { order: (a, b) => Math.abs(b.change) - Math.abs(a.change) }),
    note("Each function's own cost.",
      hasStates && " A wait is charged to the first caller outside the kernel and the C library.",
      !isCounted && " ~ marks a change within the sampling error."),
  ];
}

class DiffPage {
  constructor() {
    this.hasChanged = selectionWatcher();
    this.totals = element("div");
    this.bar = element("div", { id: "selection", class: "toolbar", tabindex: -1 });
    this.table = element("div");
    this.graph = new FlameGraph({
      legend: [
        element("span", { class: "swatch series4" }, "grew"),
        element("span", { class: "swatch series0" }, "shrank"),
        element("span", { class: "swatch plain" }, "no clear change"),
        "width: before + after",
      ],
      keepsColors: true,
      colorOf: ({ period, last }) =>
        changeColor(period - last, last, isWithinError([period - last, last], this.whole)),
      describe: (box) => this.describe(box.period - box.last, box.last),
      matched: (test) =>
        this.describe(this.sides[0].periodThrough(test), this.sides[1].periodThrough(test)),
    });
  }

  change(before, after) {
    return relativeChange(before, after) +
      (isWithinError([before, after], this.whole) ? " (within the sampling error)" : "");
  }

  describe(before, after) {
    return `${periodText(this.event, before)} before, ${periodText(this.event, after)} after, ${
      this.change(before, after)}`;
  }

  load(contents, event) {
    this.event = event;
    this.profile = new Profile(names, event.stacks);
    this.whole = [0, 1].map((side) => new Selected(this.profile, {}, side));
    fill(contents, this.totals, this.bar, this.graph.section,
      section("rows", "What changed", this.table));
  }

  show(contents, event, view) {
    if (event !== this.event) this.load(contents, event);
    if (this.hasChanged(view)) {
      this.sides = this.whole.map(
        (all, side) => (isNarrowed(view) ? new Selected(this.profile, view, side) : all));
      const [before, after] = this.sides.map((selected) => selected.period);
      fill(this.totals,
        facts(["Before", periodText(event, before)], ["After", periodText(event, after)],
          ["Change", this.change(before, after)]));
      fill(this.bar, selectionChips(this.profile, view), !isNarrowed(view) &&
        note("Choose a frame, or a name in the table, to narrow the whole page."));
      fill(this.table, changeTable(event, this.sides, this.whole));
    }
    this.graph.show(this.sides, view);
  }
}

const page = new DiffPage();
startEventPage(data.comparison ? "compare" : "diff", `${data.before} to ${data.after}`, data,
  (contents, event, view) => page.show(contents, event, view));
if (data.comparison)
  document.querySelector("main").prepend(element("div", {}, comparisonSections(data.comparison)));
