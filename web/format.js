// Numbers as text.

const wholeNumbers = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

function count(value) {
  return wholeNumbers.format(value);
}

function share(part, whole) {
  return whole ? (100 * part) / whole : 0;
}

function percent(value) {
  return value > 0 && value < 0.005 ? "<0.01%" : `${value.toFixed(2)}%`;
}

function duration(nanoseconds) {
  const units = ["ns", "µs", "ms", "s"];
  const power = Math.min(Math.floor(Math.log10(Math.max(nanoseconds, 1)) / 3), units.length - 1);
  return `${(nanoseconds / 1000 ** power).toFixed(power ? 2 : 0)} ${
    nanoseconds ? units[power] : "s"}`;
}
