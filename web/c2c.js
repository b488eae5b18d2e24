// The page of `c2c report`.

const LINES_AT_A_TIME = 10;
const MOST_SITES = 3;
const data = JSON.parse(dataText);

function describeCode(code) {
  const site = ({ symbol, file, line }) =>
    (symbol ?? "[unknown]") + (file ? ` (${file.split("/").at(-1)}:${line})` : "");
  const more = code.length > MOST_SITES ? [`${code.length - MOST_SITES} more`] : [];
  return [...code.slice(0, MOST_SITES).map(site), ...more].join(", ");
}

function verdictText(verdict) {
  return verdict.replace("-", " ");
}

function threadUse(thread) {
  return `${threadName(thread)} ${thread.writes ? "writes" : "reads"}`;
}

function offsetTable(line, id) {
  const hitm = (title, key) =>
    line.hitm?.[key] > 0 && numberColumn(title, (offset) => offset.hitm[key]);
  return sortableTable(id, [
    numberColumn("Offset", (offset) => offset.offset),
    numberColumn("Size", (offset) => offset.size),
    shareColumn("Of the line", (offset) => share(offset.percent, line.percent)),
    numberColumn("Reads", (offset) => offset.reads),
    numberColumn("Writes", (offset) => offset.writes),
    hitm("Local HITM", "local"), hitm("On-chip HITM", "on_chip"),
    hitm("Other-socket HITM", "other_socket"),
    textColumn("Verdict", (offset) => verdictText(offset.verdict)),
    textColumn("Field", ({ field, object }) =>
      (field && object !== line.object ? `${field} in ${object}` : field ?? object)),
    textColumn("Threads", (offset) => offset.threads.map(threadUse).join(", ")),
    textColumn("Code", (offset) => describeCode(offset.code)),
  ], line.offsets);
}

function describeLine(line) {
  const verdicts = [line.verdict, line.also].filter(Boolean).map(verdictText).join(", also ");
  const basis = data.estimated ? "of the time (estimate)" : "of HITM samples";
  return element("section", { class: "line", tabindex: -1 },
    element("h2", {}, element("span", { class: "verdict" }, verdicts), ` ${line.object} `,
      element("span", { class: "note" }, `at ${line.address}, ${percent(line.percent)} ${basis}`)),
    element("p", { class: "advice" }, line.advice),
    drawCacheLine(line, data.line_size),
    offsetTable(line, `line${data.lines.indexOf(line) + 1}`));
}

function showMoreLines() {
  const shown = list.children.length;
  list.append(...data.lines.slice(shown, shown + LINES_AT_A_TIME).map(describeLine));
  moreLines.hidden = list.children.length === data.lines.length;
  if (shown) list.children[shown].focus();
}

const list = element("div");
const moreLines = element("button", { id: "more-lines", click: showMoreLines }, "Show more lines");

fill(startPage("c2c report", data.recording),
  facts(
    ["Samples", count(data.samples)],
    data.ranked_by === "hitm" && ["HITM samples", count(data.hitm_samples)],
    data.estimated && ["Unresolved", percent(share(data.unresolved_samples, data.samples))],
    ["Contended lines", count(data.lines_found)],
    ["Line size", `${data.line_size} bytes`],
  ),
  noticeList(data),
  data.estimated && caveat("Ranked by an estimate of time, from timer samples."),
  data.ranked_by === "hitm" &&
    note("A HITM is a load that found its line modified in another core's cache."),
  data.note && (data.conclusive ? caveat : warning)(data.note),
  list,
  moreLines,
  data.lines_found > data.lines.length &&
    note(`This page holds the heaviest ${count(data.lines.length)}; --limit 0 keeps all.`));
showMoreLines();
