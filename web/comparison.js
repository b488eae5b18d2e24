// What `compare` puts above the graph of `diff`: the verdict, the measures and the causes.

const VERDICTS = {
  pass: ["Pass", "ruled out"],
  inconclusive: ["Inconclusive", "neither shown nor ruled out"],
  regression: ["Fail", "shown"],
};

function signedPercent(value) {
  return `${value >= 0 ? "+" : ""}${value.toFixed(2)}%`;
}

function changeColumns(title, amount) {
  const interval = (low, row) =>
    `${signedPercent(low)} to ${row.high_percent === null ? "?" : signedPercent(row.high_percent)}`;
  return [
    numberColumn("Baseline", (row) => row.baseline, amount),
    numberColumn("Candidate", (row) => row.value, amount),
    numberColumn(title, (row) => row.change_percent, signedPercent),
    numberColumn("Interval", (row) => row.low_percent, interval),
  ];
}

function measureAmount(value, { unit }) {
  if (unit === "s") return duration(value * 1e9);
  return `${value >= 1000 ? count(Math.round(value)) : Number(value.toPrecision(4))} ${unit}`;
}

function causeTable(id, title, rows) {
  const amount = (value, { event }) =>
    (event === "cpu-clock" ? duration(value) : count(Math.round(value)));
  const columns = [...changeColumns("Of total", amount), textColumn("Line", (row) => row.line),
    textColumn("Function", (row) => row.function)];
  return rows.length > 0 && section(id, title, sortableTable(id, columns, rows));
}

// Takes what `compare --json` prints.
function comparisonSections(comparison) {
  const [word, finding] = VERDICTS[comparison.verdict] ?? [];
  const columns = [...changeColumns("Change", measureAmount),
    textColumn("Verdict", (row) => row.verdict), textColumn("Measure", (row) => row.name)];
  const measures = comparison.measures.filter((measure) => !measure.unavailable);
  return [
    section("measures",
      word ? `${word}: a regression above ${comparison.fail_above_percent}% is ${finding}` :
        "Measures",
      sortableTable("measures", columns, measures),
      note(`Intervals have ${comparison.confidence_percent}% confidence.`)),
    causeTable("causes", "Largest changes, by function", comparison.causes),
    causeTable("lines", "Largest changes, by source line", comparison.line_causes),
  ];
}
