// What the pages of `report` and `diff` share: the selection, and the bar that names its parts.

const SELECTION_KEYS =
  ["command", "thread", "state", "binary", "function", "zoom", "ending", "span"];

function isNarrowed(view) {
  return SELECTION_KEYS.some((key) => key in view);
}

// Returns a test of whether the event or the selection differs from the last that it was given.
function selectionWatcher() {
  let last;
  return (view) => {
    const before = last;
    last = JSON.stringify(["event", ...SELECTION_KEYS].map((key) => view[key]));
    return last !== before;
  };
}

// The clocks count nanoseconds, and any other event its own occurrences.
function periodText(event, period) {
  return /^(cpu-clock|task-clock|wall-time)\b/.test(event.name) ? duration(period) :
                                                                  `${count(period)} events`;
}

function spanText({ timeStep }, first, last) {
  const seconds = (slice) =>
    ((slice * timeStep) / 1e9).toFixed(Math.max(0, 9 - Math.floor(Math.log10(timeStep || 1))));
  return `${seconds(first)} s to ${seconds(last + 1)} s`;
}

function selectionChips(profile, view) {
  const nameOf = (id) => shortened(profile.frames[id]?.name ?? "?", 40);
  const labels = {
    function: (id) => `through ${nameOf(id)}`,
    zoom: (path) => `under ${nameOf(numbersIn(path).at(-1))}`,
    ending: (path) => `ending in ${numbersIn(path).slice(0, 3).map(nameOf).join(" ← ")}${
      numbersIn(path).length > 3 ? " ← …" : ""}`,
    span: (span) => spanText(profile, numbersIn(span)[0], numbersIn(span).at(-1)),
  };
  const remove = (keys) => () => {
    changeView(Object.fromEntries(keys.map((key) => [key, null])));
    document.getElementById("selection").focus({ preventScroll: true });
  };
  const chip = (key) =>
    element("button", { class: "chip", title: "Remove from the selection", click: remove([key]) },
      labels[key]?.(view[key]) ?? `${key} ${view[key]}`);
  return [SELECTION_KEYS.filter((key) => key in view).map(chip),
    isNarrowed(view) && element("button", { id: "clear", click: remove(SELECTION_KEYS) }, "Clear")];
}

// A column whose cells narrow the selection. `changes(row)` is what to set in the view.
function choosingColumn(title, value, changes) {
  const choose = (row) => {
    const wanted = changes(row);
    const next = document.getElementById("function" in wanted ? "function" : "selection");
    changeView(wanted);
    next?.focus({ preventScroll: true });
    if ("function" in wanted) next?.scrollIntoView({ block: "nearest" });
  };
  return { ...textColumn(title, value), choose };
}

function functionColumn(title, frameOf) {
  const label = ({ name, kind }) =>
    (kind === "inlined" || kind === "command" ? `${name} (${kind})` : name);
  return choosingColumn(
    title, (row) => label(frameOf(row)), (row) => ({ function: frameOf(row).id }));
}

function binaryColumn(title, frameOf) {
  return choosingColumn(
    title, (row) => frameOf(row).binary, (row) => ({ binary: frameOf(row).binary }));
}
