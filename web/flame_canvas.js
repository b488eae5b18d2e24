// Painting a flame graph, with its root at the top. Only the rows in view are painted.

const ROW_HEIGHT = 22;
const NARROWEST_FRAME = 0.25;
const NARROWEST_LABEL = 28;
const LABEL_MARGIN = 5;
const HUES = { user: [12, 38], inlined: [85, 35], kernel: [195, 20] }; // First, and spread.
const darkScheme = matchMedia("(prefers-color-scheme: dark)");

function frameColor(frame, isDimmed) {
  const dark = darkScheme.matches;
  if (frame.matches) return dark ? "#a23fb5" : "#e59cf2";
  if (isDimmed || !HUES[frame.kind]) return dark ? "#39414d" : "#dde1e7";
  frame.shade ??=
    [...frame.name].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 997, 7) / 997;
  const [first, spread] = HUES[frame.kind];
  return `hsl(${first + spread * frame.shade} ${dark ? "58% 33%" : "72% 74%"})`;
}

// `view` has the tree, the zoomed and the chosen node, whether it is searched, and its scroll.
function paintFlame(canvas, view) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  const style = getComputedStyle(canvas);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `12px ${style.fontFamily}`;
  context.textBaseline = "middle";
  const letterWidth = context.measureText("m").width;
  const scale = width / view.zoomed.period;

  function boxOf(node) {
    const start = (node.start - view.zoomed.start) * scale;
    const left = Math.max(start, 0);
    const right = Math.min(start + node.period * scale, width);
    return [left, node.depth * ROW_HEIGHT - view.scroll, right - left];
  }

  const pending = [view.tree.root];
  while (pending.length) {
    const node = pending.pop();
    const [x, y, span] = boxOf(node);
    if (!(span >= NARROWEST_FRAME) || y > height) continue;
    for (const child of node.children) pending.push(child);
    if (y < -ROW_HEIGHT) continue;
    context.fillStyle = frameColor(node.frame, view.isSearched || node.depth < view.zoomed.depth);
    context.fillRect(x, y, span > 3 ? span - 1 : span, ROW_HEIGHT - 1);
    if (span < NARROWEST_LABEL) continue;
    const { name } = node.frame;
    const room = Math.floor((span - 2 * LABEL_MARGIN) / letterWidth);
    const label = name.length > room ? `${name.slice(0, room - 1)}…` : name;
    context.fillStyle = style.color;
    context.fillText(label, x + LABEL_MARGIN, y + ROW_HEIGHT / 2, span - LABEL_MARGIN);
  }

  if (view.chosen === view.tree.root) return;
  const [x, y, span] = boxOf(view.chosen);
  context.strokeStyle = style.color;
  context.lineWidth = 2;
  context.strokeRect(x + 1, y + 1, Math.max(span - 3, 1), ROW_HEIGHT - 3);
}
