// A flame graph's controls: zoom, search and inversion, by pointer and by keyboard.

const MOST_ROWS_IN_VIEW = 20;

class FlameGraph {
  constructor(event) {
    this.event = event;
    this.search = element("input", {
      id: "search", type: "search", placeholder: "Search functions",
      "aria-label": "Search functions", input: () => this.runSearch(),
    });
    this.invert = element("button", { id: "invert", click: () => this.load(!this.inverted) },
      "Invert");
    this.reset = element("button", { id: "reset", click: () => this.zoom(this.tree.root) },
      "Reset zoom");
    this.matched = element("span", { id: "matched", role: "status" });
    this.details = element("p", { id: "details", role: "status" });
    this.pruned = element("p", { id: "pruned", class: "note" });
    this.canvas = element("canvas", {
      mousemove: (mouse) => this.choose(this.nodeUnder(mouse)),
      click: (mouse) => this.zoom(this.nodeUnder(mouse)),
    });
    this.sheet = element("div", {}, this.canvas);
    this.scroller = element("div", {
      id: "flame", tabindex: 0, role: "application", "aria-label": "Flame graph",
      "aria-describedby": "keys", keydown: (key) => this.press(key), scroll: () => this.paint(),
    }, this.sheet);
    this.load(false);
    new ResizeObserver(() => this.paint()).observe(this.scroller);
    darkScheme.onchange = () => this.paint();
  }

  elements() {
    const swatch = (kind) => this.tree.frames.some((frame) => frame.kind === kind) &&
      element("span", { class: `swatch ${kind}` }, kind);
    return [
      element("div", { class: "toolbar" }, this.search, this.invert, this.reset, this.matched,
        element("span", { class: "legend" }, Object.keys(HUES).map(swatch))),
      this.scroller,
      this.details,
      element("p", { id: "keys", class: "note" },
        "Click or Enter zooms, Escape resets, the arrow keys move, / searches and i inverts."),
      this.pruned,
    ];
  }

  load(inverted) {
    const { event } = this;
    const tree = new FlameTree(inverted ? event.inverted : event.callers, event.period);
    this.inverted = inverted;
    this.tree = tree;
    this.invert.setAttribute("aria-pressed", inverted);
    this.sheet.style.height = `${(tree.depth + 1) * ROW_HEIGHT}px`;
    this.canvas.style.height = `${Math.min(tree.depth + 1, MOST_ROWS_IN_VIEW) * ROW_HEIGHT}px`;
    this.scroller.style.height = this.canvas.style.height;
    this.scroller.scrollTop = 0;
    const least = share(tree.leastPeriod, event.base).toPrecision(1);
    fill(this.pruned, tree.isPruned &&
      `Frames under ${least}% are left out of the graph. Those above them keep their full width.`);
    this.zoom(tree.root);
    this.runSearch();
  }

  runSearch() {
    const matched = percent(share(this.tree.search(this.search.value), this.event.base));
    this.isSearched = this.search.value !== "";
    fill(this.matched,
      this.isSearched && `Matched: ${this.tree.isPruned ? "at least " : ""}${matched}`);
    this.paint();
  }

  zoom(node) {
    if (!node) return;
    this.zoomed = node;
    this.reset.setAttribute("aria-disabled", node === this.tree.root);
    this.choose(node);
  }

  choose(node) {
    if (!node) return;
    const { name, binary, kind } = node.frame;
    const part = (period) => percent(share(period, this.event.base));
    this.chosen = node;
    fill(this.details, element("b", {}, name), kind === "inlined" && " (inlined)",
      binary && ` in ${binary}`, `: ${part(node.period)}`,
      !this.inverted && node.self > 0 && `, self ${part(node.self)}`,
      `, period ${count(node.period)}`);
    this.paint();
  }

  nodeUnder({ offsetX, offsetY }) {
    const depth = Math.floor((offsetY + this.scroller.scrollTop) / ROW_HEIGHT);
    const { start, period } = this.zoomed;
    return this.tree.nodeAt(depth, start + (offsetX / this.canvas.clientWidth) * period);
  }

  move(node) {
    if (!node) return;
    const { scroller } = this;
    const top = node.depth * ROW_HEIGHT;
    scroller.scrollTop =
      Math.min(top, Math.max(scroller.scrollTop, top + ROW_HEIGHT - scroller.clientHeight));
    if (node.depth < this.zoomed.depth) this.zoom(node);
    else this.choose(node);
  }

  press(key) {
    const { tree, chosen, zoomed } = this;
    const action = {
      ArrowUp: () => this.move(chosen.parent),
      ArrowDown: () => this.move(chosen.depth < zoomed.depth ? zoomed : tree.widestChild(chosen)),
      ArrowLeft: () => this.move(tree.beside(chosen, -1, zoomed)),
      ArrowRight: () => this.move(tree.beside(chosen, 1, zoomed)),
      Enter: () => this.zoom(chosen),
      Escape: () => this.zoom(tree.root),
      "/": () => this.search.focus(),
      i: () => this.load(!this.inverted),
    }[key.key];
    if (!action || key.ctrlKey || key.altKey || key.metaKey) return;
    key.preventDefault();
    action();
  }

  paint() {
    this.scroll = this.scroller.scrollTop;
    paintFlame(this.canvas, this);
  }
}
