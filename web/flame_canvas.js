// Painting a flame graph, with its root at the top.

const ROW_HEIGHT = 22;
const NARROWEST_FRAME = 0.5;
const NARROWEST_LABEL = 28;
const LABEL_MARGIN = 5;
const NARROWEST_WORTH_A_ROW = 12;
// The first hue of each kind, and their spread.
const HUES = { user: [12, 38], inlined: [85, 35], kernel: [195, 20], wait: [255, 15] };

function isUnnamed({ name }) {
  return name === "[unknown]" || /^0x[0-9a-f]+$/.test(name);
}

// Code with no symbol goes by its binary.
function frameLabel(frame) {
  const { name, binary } = frame;
  if (!isUnnamed(frame) || !binary || binary === "[unknown]") return name;
  return name === "[unknown]" ? `[in ${binary.replace(/^\[(.*)\]$/, "$1")}]` :
                                `${name.replace(/^0x0*(?=.)/, "0x")} in ${binary}`;
}

function markColor() {
  return darkScheme.matches ? "#a23fb5" : "#e59cf2";
}

function plainColor() {
  return darkScheme.matches ? "#39414d" : "#dde1e7";
}

function kindColor({ frame }) {
  if (!HUES[frame.kind]) return plainColor();
  frame.shade ||=
    [...frame.name].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 997, 7) / 997;
  const [first, spread] = HUES[frame.kind];
  const [saturation, lightness] = darkScheme.matches ? [50, 32] : [72, 76];
  const fading = isUnnamed(frame) ? 3 : frame.kind === "inlined" ? 1.6 : 1;
  return `hsl(${first + spread * frame.shade} ${saturation / fading}% ${lightness}%)`;
}

// The boxes that are wide enough to see, down to a depth, and whether more lie below.
function visibleBoxes(tree, width, lastDepth) {
  const least = (NARROWEST_FRAME / width) * tree.root.period;
  const boxes = [tree.root];
  let goesDeeper = false;
  for (const box of boxes) {
    for (const child of tree.children(box, least)) {
      if (child.period < least) continue;
      if (child.depth > lastDepth) goesDeeper = true;
      else boxes.push(child);
    }
  }
  return { boxes, goesDeeper };
}

// The depth past which there are only slivers, none of which `isMarked`.
function lastUsefulDepth(boxes, width, isMarked) {
  const least = (NARROWEST_WORTH_A_ROW / width) * boxes[0].period;
  return boxes.findLast((box) => box.period >= least || isMarked(box)).depth;
}

// The boxes are in order of depth, and the first is the root.
function paintFlame(canvas, boxes, { firstDepth, rows, colorOf }) {
  const { context, width, style } = startPainting(canvas, rows * ROW_HEIGHT);
  const letterWidth = context.measureText("m").width;
  const textColor = style.color;
  const scale = width / boxes[0].period;
  for (const box of boxes) {
    if (box.depth < firstDepth || box.depth >= firstDepth + rows) continue;
    const [x, y, span] =
      [box.start * scale, (box.depth - firstDepth) * ROW_HEIGHT, box.period * scale];
    context.fillStyle = colorOf(box);
    context.fillRect(x, y, span > 3 ? span - 1 : span, ROW_HEIGHT - 1);
    if (!(span >= NARROWEST_LABEL)) continue;
    const room = Math.floor((span - 2 * LABEL_MARGIN) / letterWidth);
    const label = shortened(visible(frameLabel(box.frame)), room);
    context.fillStyle = textColor;
    context.fillText(label, x + LABEL_MARGIN, y + ROW_HEIGHT / 2, span - LABEL_MARGIN);
  }
}
