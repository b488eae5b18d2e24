// A flame graph's controls: zoom, search and inversion, by pointer and by keyboard.

const FIRST_DEPTHS = 30;
const MORE_DEPTHS = 60;
const MOST_DEPTHS = 500; // Browsers limit a canvas's height.
const CALLERS_ABOVE_ZOOM = 8;
const MATCHES_LISTED = 6;

// `look` has colorOf(box), describe(box), matched(test) and a legend. Unless it `keepsColors`, the
// selected function is marked.
class FlameGraph {
  constructor(look) {
    this.look = look;
    this.depths = FIRST_DEPTHS;
    this.search = element("input", {
      id: "search",
      type: "search",
      placeholder: "Search functions",
      "aria-label": "Search functions",
      input: () =>
        changeView({ search: this.search.value || null }, { replaces: "search" in this.view }),
      keydown: (key) => act(key, {
        Enter: () => this.area.focus(),
        Escape: () => {
          changeView({ search: null });
          this.area.focus({ preventScroll: true });
        },
      }),
    });
    this.invert = element("button", { id: "invert", click: () => this.turnOver() }, "Invert");
    this.heaviest =
      element("button", { id: "heaviest", click: () => this.reorder() }, "Heaviest first");
    this.reset = element("button", { id: "reset", click: () => this.resetZoom() }, "Reset zoom");
    this.deeper =
      element("button", { id: "deeper", click: () => this.deepen() }, "Show deeper frames");
    this.matched = element("span", { id: "matched", role: "status" });
    this.found = element("p", { id: "found", class: "toolbar" });
    this.details = element("p", { id: "details", role: "status" });
    this.outline = element("div", { class: "outline" });
    this.canvas = element("canvas", {
      mousemove: (mouse) => this.hover(mouse),
      mouseleave: hideTooltip,
      click: (mouse) => this.zoom(this.boxUnder(mouse)),
    });
    this.area = element("div", {
      id: "flame",
      tabindex: 0,
      role: "application",
      "aria-label": "Flame graph",
      "aria-describedby": "keys",
      keydown: (key) => this.press(key),
    }, this.canvas, this.outline);
    this.section = section("graph", "Flame graph",
      element("div", { class: "toolbar" }, this.search, this.invert, this.heaviest, this.reset,
        this.matched, element("span", { class: "legend" }, look.legend)),
      this.found,
      this.area,
      this.details,
      element("div", { class: "toolbar" }, this.deeper,
        element("span", { id: "keys", class: "note" },
          "Click or Enter zooms, Escape resets, the arrow keys move, / searches and i inverts.")));
    keepPainted(this.canvas, () => this.paint());
    addEventListener("keydown", (key) => this.pressAnywhere(key));
  }

  show(sides, view) {
    const inverted = "inverted" in view;
    const isByWeight = "heaviest" in view;
    const { tree } = this;
    if (sides !== this.sides || inverted !== tree.inverted || isByWeight !== tree.isByWeight)
      this.tree = new FlameTree(sides, inverted, isByWeight);
    this.sides = sides;
    this.view = view;
    this.zoomed = this.tree.follow(numbersIn(inverted ? view.ending : view.zoom));
    this.firstDepth = Math.max(this.zoomed.depth - CALLERS_ABOVE_ZOOM, 0);
    this.invert.setAttribute("aria-pressed", inverted);
    this.heaviest.setAttribute("aria-pressed", isByWeight);
    this.reset.setAttribute("aria-disabled", !view.zoom && !view.ending);
    if (this.search.value !== (view.search ?? "")) this.search.value = view.search ?? "";
    const wanted = this.search.value.trim().toLowerCase();
    this.matches =
      wanted && ((frame) => frame !== ALL && frame.name.toLowerCase().includes(wanted));
    fill(this.matched, this.matches && `Matched: ${this.look.matched(this.matches)}`);
    fill(this.found, this.matches && this.listMatches());
    this.paint();
    this.choose(this.zoomed);
  }

  // A light function may be too narrow to see, or in too many places.
  listMatches() {
    const all = this.tree.framesMatching(this.matches);
    const button = ({ frame }) => element("button", {
      title: `${frame.name} ${frame.binary}`,
      click: () => {
        changeView({ function: frame.id, search: null });
        this.area.focus({ preventScroll: true });
      },
    }, shortened(frameLabel(frame), 40));
    return [firstInOrder(all, (a, b) => b.period - a.period, MATCHES_LISTED).map(button),
      all.length > MATCHES_LISTED &&
        element("span", { class: "note" }, `and ${count(all.length - MATCHES_LISTED)} more`)];
  }

  paint() {
    const { matches, zoomed, depths } = this;
    const width = widthOf(this.canvas) || 1;
    const { boxes, goesDeeper } = visibleBoxes(this.tree, width, zoomed.depth + depths);
    const [selected] = numbersIn(this.view.function);
    const isMarked = ({ frame }) => (matches ? matches(frame) : frame.id === selected);
    const colorOf = (box) => {
      if (isMarked(box) && (matches || !this.look.keepsColors)) return markColor();
      return matches || box.depth < zoomed.depth ? plainColor() : this.look.colorOf(box);
    };
    const deepest = boxes.at(-1).depth;
    this.lastDepth = depths > FIRST_DEPTHS ? deepest : lastUsefulDepth(boxes, width, isMarked);
    this.deeper.hidden = (!goesDeeper && this.lastDepth === deepest) || depths >= MOST_DEPTHS;
    paintFlame(this.canvas, boxes,
      { firstDepth: this.firstDepth, rows: this.lastDepth - this.firstDepth + 1, colorOf });
  }

  deepen() {
    this.depths = Math.min(this.depths + MORE_DEPTHS, MOST_DEPTHS);
    this.paint();
  }

  turnOver() {
    changeView({ inverted: this.tree.inverted ? null : 1 });
  }

  reorder() {
    changeView({ heaviest: this.tree.isByWeight ? null : 1 });
  }

  resetZoom() {
    changeView({ zoom: null, ending: null });
  }

  zoom(box) {
    if (!box) return;
    changeView({ [this.tree.inverted ? "ending" : "zoom"]: numbersText(this.tree.pathTo(box)) });
    if (this.canvas.getBoundingClientRect().top < 0) this.section.scrollIntoView();
  }

  hover(mouse) {
    const box = this.boxUnder(mouse);
    this.canvas.style.cursor = box ? "pointer" : "";
    this.choose(box);
    if (box) showTooltip(mouse, this.title(box), element("br"), this.look.describe(box));
    else hideTooltip();
  }

  title({ frame: { name, binary, kind } }) {
    return [element("b", {}, nameWithEmphasis(name)), kind === "inlined" && " (inlined)",
      binary && ` in ${binary}`];
  }

  choose(box) {
    if (!box) return;
    const { period } = this.tree.root;
    this.chosen = box;
    fill(this.details, this.title(box), ": ", this.look.describe(box));
    this.outline.hidden = !box.parent || box.depth > this.lastDepth;
    Object.assign(this.outline.style, {
      top: `${(box.depth - this.firstDepth) * ROW_HEIGHT}px`,
      left: `${share(box.start, period)}%`,
      width: `${share(box.period, period)}%`,
    });
  }

  boxUnder({ offsetX, offsetY }) {
    return this.tree.boxAt(this.firstDepth + Math.floor(offsetY / ROW_HEIGHT),
      (offsetX / this.canvas.clientWidth) * this.tree.root.period);
  }

  move(box) {
    if (!box) return;
    if (box.depth > this.lastDepth && !this.deeper.hidden) this.deepen();
    if (box.depth < this.zoomed.depth) this.zoom(box);
    else this.choose(box);
    this.outline.scrollIntoView({ block: "nearest" });
  }

  press(key) {
    const { tree, chosen, zoomed } = this;
    act(key, {
      ArrowUp: () => this.move(chosen.parent),
      ArrowDown: () => this.move(chosen.depth < zoomed.depth ? zoomed : tree.widestChild(chosen)),
      ArrowLeft: () => this.move(tree.beside(chosen, -1)),
      ArrowRight: () => this.move(tree.beside(chosen, 1)),
      Enter: () => this.zoom(chosen),
    });
  }

  pressAnywhere(key) {
    if (!this.section.isConnected || key.target.matches?.("input")) return;
    act(key,
      { Escape: () => this.resetZoom(), "/": () => this.search.focus(), i: () => this.turnOver() });
  }
}
