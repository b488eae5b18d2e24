// A cache line drawn to scale: its fields across the top, and under them a row for each thread.

const MOST_THREADS_DRAWN = 16;
const RULER_MARKS = 8;

function offsetName(offset) {
  return offset.field ?? offset.object;
}

function threadName({ comm, tid }) {
  return `${comm ?? "thread"} ${tid}`;
}

// The line's heading names its object already, and a field's name starts with that or its type.
function shortName(offset, line) {
  const name = offsetName(offset);
  if (name.startsWith(`${line.object}.`)) return name.slice(line.object.length + 1);
  return offset.field ? name.slice(name.indexOf(".") + 1) : name;
}

function drawCacheLine(line, lineSize) {
  const place = (start, size) => ({
    left: `${share(start, lineSize)}%`,
    width: `${share(Math.min(size, lineSize - start), lineSize)}%`,
  });
  const block = (offset, kind, label) => element("span", {
    class: `${kind} ${offset.size ? "" : "unsized"}`,
    style: place(offset.offset, offset.size ?? 1),
    title: `${offsetName(offset)}: offset ${offset.offset}, size ${offset.size ?? "unknown"}`,
  }, label);
  const row = (label, kind, blocks) =>
    [element("span", { class: "note" }, label), element("div", { class: kind }, blocks)];
  const threadRow = (thread) => row(threadName(thread), "track", line.offsets.map((offset) => {
    const use = offset.threads.find(({ pid, tid }) => pid === thread.pid && tid === thread.tid);
    return use && block(offset, use.writes ? "written" : "read", use.writes ? "W" : "R");
  }));
  const step = lineSize / RULER_MARKS;
  const marks = Array.from({ length: RULER_MARKS }, (_, index) =>
    element("span", { style: place(index * step, step) }, index * step));
  const undrawn = line.threads.length - MOST_THREADS_DRAWN;

  return [
    element("div", { class: "legend" },
      element("span", { class: "swatch series1" }, "W: this thread writes"),
      element("span", { class: "swatch series0" }, "R: no write seen")),
    element("div", { class: "cache-line", role: "img", "aria-label": "The table below, drawn" },
      row("byte", "ruler", marks),
      row("fields", "track fields",
        line.offsets.map((offset) => block(offset, "field", shortName(offset, line)))),
      line.threads.slice(0, MOST_THREADS_DRAWN).map(threadRow)),
    undrawn > 0 && note(`${undrawn} more threads are in the table.`),
  ];
}
