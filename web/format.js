// Numbers as text.

const wholeNumbers = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

function count(value) {
  return wholeNumbers.format(value);
}

function share(part, whole) {
  return whole ? (100 * part) / whole : 0;
}

// A tie goes to the even digit, as it does in the text reports.
function fixed(value, digits) {
  const isTie = Math.abs(value * 2 ** (digits + 1)) % 2 === 1;
  const scale = 10 ** digits / 2;
  return (isTie ? Math.round(value * scale) / scale : value).toFixed(digits);
}

function percent(value) {
  return value > 0 && value < 0.005 ? "<0.01%" : `${fixed(value, 2)}%`;
}

function duration(nanoseconds) {
  const units = ["ns", "µs", "ms", "s"];
  const power = Math.min(Math.floor(Math.log10(Math.max(nanoseconds, 1)) / 3), units.length - 1);
  return `${(nanoseconds / 1000 ** power).toFixed(power ? 2 : 0)} ${
    nanoseconds ? units[power] : "s"}`;
}

function plural(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

// About that many round numbers, which span the range.
function ticks(low, high, wanted = 5) {
  const rough = (high - low || 1) / wanted;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(low / step);
  const steps = Math.max(Math.ceil(high / step) - first, 1);
  return Array.from({ length: steps + 1 }, (_, index) => (first + index) * step);
}
