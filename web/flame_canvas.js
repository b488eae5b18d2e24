// Painting a flame graph, with its root at the top.

const ROW_HEIGHT = 22;
const NARROWEST_FRAME = 0.5;
const NARROWEST_LABEL = 28;
const LABEL_MARGIN = 5;
const HUES = {
  user: [12, 38],
  inlined: [85, 35],
  kernel: [195, 20],
  wait: [255, 15]
}; // First, and spread.

function plainColor() {
  return darkScheme.matches ? "#39414d" : "#dde1e7";
}

function kindColor({ frame }) {
  if (!HUES[frame.kind]) return plainColor();
  frame.shade ??=
    [...frame.name].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 997, 7) / 997;
  const [first, spread] = HUES[frame.kind];
  return `hsl(${first + spread * frame.shade} ${darkScheme.matches ? "58% 33%" : "72% 74%"})`;
}

// The boxes that are wide enough to see, down to a depth, and whether more lie below.
function visibleBoxes(tree, width, lastDepth) {
  const least = (NARROWEST_FRAME / width) * tree.root.period;
  const boxes = [tree.root];
  let goesDeeper = false;
  for (const box of boxes) {
    for (const child of tree.children(box)) {
      if (child.period < least) continue;
      if (child.depth > lastDepth) goesDeeper = true;
      else boxes.push(child);
    }
  }
  return { boxes, goesDeeper };
}

// The boxes are in order of depth, and the first is the root.
function paintFlame(canvas, boxes, { firstDepth, rows, colorOf }) {
  const { context, width, style } = startPainting(canvas, rows * ROW_HEIGHT);
  const letterWidth = context.measureText("m").width;
  const scale = width / boxes[0].period;
  for (const box of boxes) {
    if (box.depth < firstDepth) continue;
    const [x, y, span] =
      [box.start * scale, (box.depth - firstDepth) * ROW_HEIGHT, box.period * scale];
    context.fillStyle = colorOf(box);
    context.fillRect(x, y, span > 3 ? span - 1 : span, ROW_HEIGHT - 1);
    if (!(span >= NARROWEST_LABEL)) continue;
    const label =
      shortened(visible(box.frame.name), Math.floor((span - 2 * LABEL_MARGIN) / letterWidth));
    context.fillStyle = style.color;
    context.fillText(label, x + LABEL_MARGIN, y + ROW_HEIGHT / 2, span - LABEL_MARGIN);
  }
}
