// One function: its callers, its callees, its source and its instructions.

const SOURCE_LINES_AROUND = 3;
const SKID_WORTH_A_MARK = 0.05; // Of the function's own period, as in src/annotate/annotation.c.

function sumOf(rows, key) {
  return rows.reduce((sum, row) => sum + row[key], 0);
}

// `file` is a number. `textOf(line)` is undefined for one that the page lacks.
function fileListing(file, costs, textOf, { base, files }) {
  const byLine = new Map(costs.map((cost) => [cost.line, cost]));
  const lines = new Set(byLine.keys());
  const keys = costs.some(({ self, total }) => self !== total) ? ["total", "self"] : ["self"];
  for (const { line } of costs) {
    for (let near = line - SOURCE_LINES_AROUND; near <= line + SOURCE_LINES_AROUND; near++)
      if (textOf(near) !== undefined) lines.add(near);
  }
  const rows = [...lines].sort((a, b) => a - b).map((line) => ({
    position: line,
    line: `${file}:${line}`,
    shares: keys.map((key) => share(byLine.get(line)?.[key] ?? 0, base)),
    cells: [line, textOf(line)?.replaceAll("\t", "    ")],
  }));
  return listing(files[file], ["Children", "Self"].slice(-keys.length), rows, "line");
}

function sourceListings(selected, frame, page) {
  const { texts } = page;
  const byFile = new Map();
  for (const cost of selected.linesOf(frame)) obtain(byFile, cost.file, () => []).push(cost);
  const files = [...byFile].sort(([, a], [, b]) => sumOf(b, "total") - sumOf(a, "total"));
  const lacksText = files.some(([file, [{ line }]]) => !texts?.has(`${file}:${line}`));
  return [
    files.map(([file, costs]) =>
      fileListing(file, costs, (line) => texts?.get(`${file}:${line}`), page)),
    !files.length && note("No source lines are known: they need debug information (-g)."),
    files.length > 1 && !selected.profile.frames.some(({ kind }) => kind === "inlined") &&
      note("Inlined code is listed in its own file. To charge it to the lines that call it, ",
        "write the page with --inline."),
    texts && lacksText &&
      note("Lines have no text where the file was not found, or the function is a light one."),
  ];
}

function instructionListing(instructions, { periods, own }, { event: { skids }, base, files }) {
  const periodAt = (index) => periods.get(index + 1) ?? 0;
  const unlisted = instructions.reduce((rest, [index]) => rest - periodAt(index), own);
  const rows = instructions.map(([index, address, jumps, text, file, line, data], at) => {
    const next = instructions[at + 1];
    const isCause = skids && next?.[0] === index + 1 && next[7] &&
      periodAt(index + 1) >= SKID_WORTH_A_MARK * own;
    const remarks = [isCause && "↓", data, file && `${files[file]}:${line}`];
    return {
      position: index,
      line: file ? `${file}:${line}` : undefined,
      shares: [share(periodAt(index), base)],
      cells: [address, [element("span", { class: "faint" }, `${jumps} `), text],
        element("span", { class: "faint" }, remarks.filter(Boolean).join(" "))],
    };
  });
  return [
    listing("Instructions", ["Self"], rows, "instruction"),
    skids && note("The event skids: a sample tends to land after the instruction that cost the ",
      "time. ↓ marks the likely cause of the next one's samples."),
    unlisted > 0 &&
      note(`${percent(share(unlisted, base))} is at instructions that the page does not hold.`),
  ];
}

function describeInstructions(frame, costs, page) {
  const { instructions, error } = page.code.find((each) => each.frame === frame.id) ?? {};
  if (error) return note(`No instructions: ${error}`);
  return instructions?.length ?
    instructionListing(instructions, costs, page) :
    note("The page has only the heaviest functions' instructions: see pmukit annotate.");
}

// In `page`, `texts` maps "FILE:LINE" to source text. With --no-source it and `code` are missing.
function describeFunction(selected, frame, view, page) {
  const { event, base } = page;
  const neighbours = (id, title, areCallers) => {
    const rows = selected.neighbours(frame.id, areCallers);
    return element("div", { id }, rows.length ? sortableTable(id, [
      shareColumn("Share", (row) => share(row.period, base)),
      functionColumn(title, (row) => row.frame),
    ], rows, { order: (a, b) => b.period - a.period }) : note(`No ${id}.`));
  };
  const cost = (period) => `${percent(share(period, base))}, ${periodText(event, period)}`;
  const widen = () => {
    changeView({ function: frame.id, zoom: null, ending: null });
    document.getElementById("function").focus();
  };
  const periods = selected.instructionsOf(frame);
  const own = [...periods.values()].reduce((sum, period) => sum + period, 0);
  return [
    element("h2", {}, nameWithEmphasis(frame.name), element("span", { class: "note" },
      frame.kind === "inlined" && " (inlined)", frame.binary && ` in ${frame.binary}`)),
    element("div", { class: "toolbar" },
      facts(
        page.hasCallers && ["Children", cost(selected.periodThrough((each) => each === frame))],
        ["Self", cost(own)]),
      ("zoom" in view || "ending" in view) &&
        element("button", { id: "everywhere", click: widen }, "Select it in every stack")),
    page.hasCallers ?
      element("div", { class: "pair" }, neighbours("callers", "Caller", true),
        neighbours("callees", "Callee", false)) :
      note("For callers and callees, record with -g."),
    frame.binary && linkedListings(
      element("div", { id: "source" }, sourceListings(selected, frame, page)),
      element("div", { id: "instructions" }, page.code ?
        own > 0 && describeInstructions(frame, { periods, own }, page) :
        note("This page was written with --no-source."))),
  ];
}
