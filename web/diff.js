// The page of `diff`.

const Z_FOR_95_PERCENT = 1.96;
const data = JSON.parse(dataText);
const names = readNames(data);

function relativeChange(before, after) {
  if (!before) return after ? "new" : "none";
  return `${after >= before ? "+" : ""}${share(after - before, before).toFixed(1)}%`;
}

// Red grew and blue shrank. The colour is full where a frame doubled or halved.
function changeColor({ period, last }) {
  const change = (2 * last - period) / period;
  const strength = Math.min(Math.abs(change) * 3, 1);
  const lightness = darkScheme.matches ? 26 + 12 * strength : 89 - 20 * strength;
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

function changeTable(event, sides, totals) {
  const byFrame = new Map();
  sides.forEach((selected, side) => {
    for (const { frame, period, samples } of selected.sampledSpots())
      obtain(byFrame, frame,
        () => sides.map(() => ({ period: 0, samples: 0 })))[side] = { period, samples };
  });
  const rows = [...byFrame]
                 .map(([frame, weights]) => ({
                   frame,
                   before: weights[0].period,
                   after: weights[1].period,
                   change: weights[1].period - weights[0].period,
                   error: samplingError(weights, totals),
                 }))
                 .sort((a, b) => Math.abs(b.change) - Math.abs(a.change));
  const amount = (period) => periodText(event, period).replace(" events", "");
  return [
    sortableTable(
      [
        numberColumn("Before", (row) => row.before, amount),
        numberColumn("After", (row) => row.after, amount),
        numberColumn("Change", (row) => row.change,
          (change, row) => `${Math.abs(change) <= row.error ? "~ " : ""}${change < 0 ? "-" : "+"}${
            amount(Math.abs(change))}`),
        numberColumn("Relative", (row) => (row.before ? row.change / row.before : Number.MAX_VALUE),
          (_, row) => relativeChange(row.before, row.after)),
        binaryColumn("Shared Object", (row) => row.frame),
        functionColumn("Symbol", (row) => row.frame),
      ],
      rows),
    note("Each function's own cost. ~ marks a change within the sampling error."),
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
        element("span", { class: "swatch series0" }, "shrank"), "width: before + after"
      ],
      colorOf: changeColor,
      describe: (box) => this.describe(box.period - box.last, box.last),
      matched: (test) =>
        this.describe(this.sides[0].periodThrough(test), this.sides[1].periodThrough(test)),
    });
  }

  describe(before, after) {
    return `${periodText(this.event, before)} before, ${periodText(this.event, after)} after, ${
      relativeChange(before, after)}`;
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
          ["Change", relativeChange(before, after)]));
      fill(this.bar, selectionChips(this.profile, view));
      fill(this.table, changeTable(event, this.sides, this.whole));
    }
    this.graph.show(this.sides, view);
  }
}

const page = new DiffPage();
startEventPage("diff", `${data.before} to ${data.after}`, data,
  (contents, event, view) => page.show(contents, event, view));
