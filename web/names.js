// Fitting names into little room.

// Without the parameters of its function and its templates.
function bareName(name) {
  const [, scope, operator = ""] = name.match(/^(.*?)(\boperator\b(?:\(\)|[^(]+).*)?$/s);
  let bare = scope;
  for (let before = ""; bare !== before;)
    [before, bare] = [bare, bare.replace(/<[^<>]*>|\([^()]*\)/g, "")];
  return bare.replace(/ const$/, "") + operator.replace(/(?<!operator)\(.*/s, "");
}

// A name's scopes from the outermost, each with the separator that follows it, and its own name.
function scopesOf(name) {
  if (name.includes("::")) return bareName(name).replace(/^::/, "").split(/(?<=::)/);
  // Java's has a result and parameters. A dot in one of C's starts a compiler's suffix.
  const [, dotted] = name.match(/^(?:\S+ )?([\w$-]+[./]\S+?)(?:\([^()]*\))?$/) ?? [];
  return dotted && !/\.(\d+|cold)$/.test(dotted) ? dotted.split(/(?<=[./])/) : [name];
}

// A name loses its parameters and then its outer scopes, and its own name last.
function shortened(name, room) {
  if (name.length <= room) return name;
  const parts = scopesOf(name);
  if (parts.join("").length <= room) return parts.join("");
  while (parts.length > 1) {
    parts.shift();
    if (parts.join("").length < room) return `…${parts.join("")}`;
  }
  return parts[0].length <= room ? parts[0] : `${parts[0].slice(0, room - 1)}…`;
}

// The whole name, in pieces. Those at odd indexes are parameters of a function or a template.
function splitAtParameters(name) {
  const pieces = [""];
  let depth = 0;
  for (const [token] of name.matchAll(/\boperator(?:\(\)|[<>=-]+)|->|[^]/g)) {
    if ((token === "<" || token === "(") && !depth++) pieces.push("");
    pieces[pieces.length - 1] += token;
    if ((token === ">" || token === ")") && depth && !--depth) pieces.push("");
  }
  return pieces;
}

// With its parameters faint, so that the eye finds the function. One that `mayWrap` does so between
// its scopes, if it can.
function nameWithEmphasis(name, mayWrap = false) {
  if (!name.includes("::")) return name;
  const plain = (piece) =>
    (mayWrap ? piece.split(/(?<=::|\.)/).map((scope) => [scope, element("wbr")]) : piece);
  return splitAtParameters(name).map(
    (piece, index) => (index % 2 ? element("span", { class: "faint" }, piece) : plain(piece)));
}
