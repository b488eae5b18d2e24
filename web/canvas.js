// What the canvases share.

const darkScheme = matchMedia("(prefers-color-scheme: dark)");

const canvasWidths = new WeakMap();

// Asking the canvas would lay the page out, in the middle of changing it.
function widthOf(canvas) {
  return canvasWidths.get(canvas) || canvas.clientWidth;
}

// Clears the canvas, and makes it sharp at that height.
function startPainting(canvas, height) {
  canvas.style.height = `${height}px`;
  const width = widthOf(canvas);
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
  new ResizeObserver(() => {
    const width = canvas.clientWidth;
    canvasWidths.set(canvas, width);
    // Painting sets the height, which an observer may not do.
    if (canvas.width !== Math.floor(width * devicePixelRatio)) requestAnimationFrame(repaint);
  }).observe(canvas);
  darkScheme.addEventListener("change", repaint);
}
