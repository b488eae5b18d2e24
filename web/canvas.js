// What the canvases share.

const darkScheme = matchMedia("(prefers-color-scheme: dark)");

// Clears the canvas, and makes it sharp at that height.
function startPainting(canvas, height) {
  canvas.style.height = `${height}px`;
  const width = canvas.clientWidth;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  const style = getComputedStyle(canvas);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `12px ${style.fontFamily}`;
  context.textBaseline = "middle";
  return { context, width, style };
}

// Calls `paint` when the canvas gets another width, and when the colours change.
function keepPainted(canvas, paint) {
  const repaint = () => canvas.isConnected && paint();
  const isStale = () => canvas.width !== Math.floor(canvas.clientWidth * devicePixelRatio);
  // Painting sets the height, which an observer may not do.
  new ResizeObserver(() => isStale() && requestAnimationFrame(repaint)).observe(canvas);
  darkScheme.addEventListener("change", repaint);
}
