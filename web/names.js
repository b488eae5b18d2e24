// Fitting names into little room.

// Without the parameters of its function and its templates.
function bareName(name) {
  const [, scope, operator = ""] = name.match(/^(.*?)(\boperator\b(?:\(\)|[^(]+).*)?$/s);
  let bare = scope;
  for (let before = ""; bare !== before;)
    [before, bare] = [bare, bare.replace(/<[^<>]*>|\([^()]*\)/g, "")];
  return bare.replace(/ const$/, "") + operator.replace(/(?<!operator)\(.*/s, "");
}

// A C++ or Rust name loses its parameters and then its outer scopes, and its own name last.
function shortened(name, room) {
  if (name.length <= room) return name;
  const parts = name.includes("::") ? bareName(name).split("::").filter(Boolean) : [];
  if (parts.length && parts.join("::").length <= room) return parts.join("::");
  while (parts.length > 1) {
    parts.shift();
    if (parts.join("::").length < room) return `…${parts.join("::")}`;
  }
  const own = parts[0] ?? name;
  return own.length <= room ? own : `${own.slice(0, room - 1)}…`;
}
