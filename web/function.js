// One function: its callers, its callees, its source and its instructions.

const SOURCE_LINES_AROUND = 2;

// Each row has a `position`, a share (or none), and cells of text. A gap in positions is marked.
function listing(title, rows) {
  const hottest = rows.reduce((a, b) => (b.share > a.share ? b : a));
  const line = (row, index) => element("tr", {
    class: `${index && row.position !== rows[index - 1].position + 1 ? "gap" : ""} ${
      row === hottest ? "hottest" : ""}`,
  },
    row.share ? tableCell(shareColumn("", () => row.share), row) :
                element("td", { class: "number" }),
    row.cells.map((cell) => element("td", {}, cell)));
  return [
    element("h3", {}, title),
    element("div", { class: "listing", tabindex: 0 },
      element("table", {}, element("tbody", {}, rows.map(line))))
  ];
}

function sourceListings(selected, frame, texts, base) {
  const byFile = new Map();
  for (const { frame: own, file, line, period } of selected.sampledSpots())
    if (own === frame && file) obtain(byFile, file, () => new Map()).set(line, period);
  const weigh = (lines) => [...lines.values()].reduce((sum, period) => sum + period, 0);
  return [...byFile].sort(([, a], [, b]) => weigh(b) - weigh(a)).map(([file, periods]) => {
    const textOf = (line) => texts.get(`${file}:${line}`);
    const lines = new Set(periods.keys());
    for (const line of periods.keys()) {
      for (let near = line - SOURCE_LINES_AROUND; near <= line + SOURCE_LINES_AROUND; near++)
        if (textOf(near) !== undefined) lines.add(near);
    }
    return listing(selected.profile.files[file], [...lines].sort((a, b) => a - b).map((line) => ({
      position: line,
      share: share(periods.get(line) ?? 0, base),
      cells: [line, textOf(line)?.replaceAll("\t", "    ")],
    })));
  });
}

function instructionListing({ instructions, period, skids }) {
  const listed = instructions.reduce((sum, instruction) => sum + instruction[4], 0);
  return [
    listing("Instructions", instructions.map(([position, address, text, line, own, remarks]) => ({
      position,
      share: share(own, period),
      cells: [address, text, line > 0 && `line ${line}`, remarks]
    }))),
    note("These shares are of the function's own samples in the whole page, whatever is selected.",
      skids && " The event skids: a sample tends to land after the instruction that cost the time.",
      listed < period &&
        ` The ${percent(share(period - listed, period))} further on is not in this page.`),
  ];
}

// `texts` maps "FILE:LINE" to source text, and is null if the page was written without it.
function describeFunction(selected, frame, { event, texts, base }) {
  const neighbours = (id, title, areCallers) => {
    const rows = selected.neighbours(frame.id, areCallers);
    return element("div", { id }, element("h3", {}, title), rows.length ? sortableTable([
      shareColumn("Share", (row) => share(row.period, base)),
      functionColumn("Function", (row) => row.frame),
    ], rows) : note("None."));
  };
  const source = sourceListings(selected, frame, texts ?? new Map(), base);
  const code = event.code?.find((each) => each.frame === frame.id && each.instructions.length);
  return [
    element("h2", {}, frame.name,
      element("span", { class: "note" }, frame.binary && ` in ${frame.binary}`)),
    element("div", { class: "pair" }, neighbours("callers", "Callers", true),
      neighbours("callees", "Callees", false)),
    element("div", { id: "source" }, source),
    element("div", { id: "instructions" }, code && instructionListing(code)),
    !texts && note("This page was written with --no-source."),
    texts && !code && frame.binary &&
      note("The page has instructions only for the heaviest functions whose code could be read; ",
        "pmukit annotate shows others."),
  ];
}
