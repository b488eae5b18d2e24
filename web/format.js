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
