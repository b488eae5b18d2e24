// What the pages of `report` and `diff` share: the selection, and the bar that names its parts.

const SELECTION_KEYS =
  ["command", "thread", "state", "binary", "function", "zoom", "ending", "span"];

function isNarrowed(view) {
  return SELECTION_KEYS.some((key) => key in view);
}

function selectionWatcher() {
  return viewWatcher(["event", "window", ...SELECTION_KEYS]);
}

// The clocks count nanoseconds, and any other event its own occurrences.
function isClock({ name }) {
  return /^(cpu-clock|task-clock|wall-time)\b/.test(name);
}

function periodText(event, period) {
  const [, unit = "events"] = event.name.match(/^(?:\w+\/)?([\w-]+s)(?:[:/][a-zA-Z]*)?$/) ?? [];
  return isClock(event) ? duration(period) : `${count(period)} ${unit}`;
}

// The first and the last slice of a view's span, or else of all time.
function spanIn({ sliceCount }, text) {
  const slices = numbersIn(text);
  return [slices[0] ?? 0, slices.at(-1) ?? sliceCount - 1];
}

function spanText({ timeStep }, span) {
  const [first, last] = span;
  const seconds = (slice) =>
    ((slice * timeStep) / 1e9).toFixed(Math.max(0, 9 - Math.floor(Math.log10(timeStep || 1))));
  return `${seconds(first)} s to ${seconds(last + 1)} s`;
}

function selectionChips(profile, view) {
  const nameOf = (id) => {
    const frame = profile.frames[Number(id)];
    return frame ? shortened(frameLabel(frame), 40) : "?";
  };
  const labels = {
    function: (id) => `through ${nameOf(id)}`,
    zoom: (path) => `under ${nameOf(numbersIn(path).at(-1))}`,
    ending: (path) => `ending in ${numbersIn(path).slice(0, 3).map(nameOf).join(" ← ")}${
      numbersIn(path).length > 3 ? " ← …" : ""}`,
    span: (span) => spanText(profile, spanIn(profile, span)),
    binary: (name) => `sampled in ${name}`,
  };
  const remove = (keys) => () => {
    changeView(Object.fromEntries(keys.map((key) => [key, null])));
    document.getElementById("selection").focus({ preventScroll: true });
  };
  const chip = (key) =>
    element("button", { class: "chip", title: "Remove from the selection", click: remove([key]) },
      labels[key]?.(view[key]) ?? `${key} ${view[key]}`);
  const clear = remove([...SELECTION_KEYS, "window"]);
  return [SELECTION_KEYS.filter((key) => key in view).map(chip),
    isNarrowed(view) && element("button", { id: "clear", click: clear }, "Clear")];
}

// A column whose cells narrow the selection. `changes(row)` is what to set in the view.
function choosingColumn(title, value, changes) {
  const choose = (row) => {
    const wanted = changes(row);
    const panel = "function" in wanted && document.getElementById("function");
    changeView(wanted);
    const next = panel && !panel.hidden ? panel : document.getElementById("selection");
    next.focus({ preventScroll: true });
    if (next === panel) panel.scrollIntoView();
  };
  return { ...textColumn(title, value), choose };
}

function functionColumn(title, frameOf) {
  const label = ({ name, kind }) =>
    (kind === "inlined" || kind === "command" ? `${name} (${kind})` : name);
  const column =
    choosingColumn(title, (row) => label(frameOf(row)), (row) => ({ function: frameOf(row).id }));
  return { ...column, isSubject: true };
}

function binaryColumn(title, frameOf) {
  return choosingColumn(
    title, (row) => frameOf(row).binary, (row) => ({ binary: frameOf(row).binary }));
}
