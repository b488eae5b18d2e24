// Building the page. Strings become text nodes and never markup.

const dataText = document.getElementById("data").textContent;
const OPEN_NOTICES = 2;
const CALM_NOTICES = ["filter", "estimate", "hint", "missing-names"];

// Control characters, and those that reorder text, are shown by their codes.
function visible(text) {
  return String(text).replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code.padStart(4, "0")}` : `\\x${code.padStart(2, "0")}`;
  });
}

function fill(node, ...children) {
  const kept = children.flat(Infinity).filter((child) => child || child === 0);
  node.replaceChildren();
  for (const child of kept) node.append(child instanceof Node ? child : visible(child));
  return node;
}

function furnish(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== undefined) node.setAttribute(name, visible(value));
  }
  return fill(node, children);
}

function element(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

function shape(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function section(id, title, ...children) {
  return element("section", { id }, element("h2", {}, title), children);
}

function note(...children) {
  return element("p", { class: "note" }, children);
}

function warning(...children) {
  return element("p", { class: "warning" }, children);
}

// Says what the numbers are, where nothing is wrong.
function caveat(...children) {
  return element("p", { class: "warning calm" }, children);
}

// Takes pairs of a label and a value.
function facts(...pairs) {
  const fact = ([label, value]) =>
    element("div", {}, element("dt", {}, label), element("dd", {}, value));
  return element("dl", { class: "facts" }, pairs.filter(Boolean).map(fact));
}

// Every notice, with its fix. Those about missing names can be many, and the rest are folded away.
function noticeList({ notices }) {
  const show = ({ kind, cause, fix }) =>
    element("p", { class: CALM_NOTICES.includes(kind) ? "warning calm" : "warning" }, cause,
      fix && [". ", element("strong", {}, "Fix: "), fix]);
  const folded =
    new Set(notices.filter(({ kind }) => kind === "missing-names").slice(OPEN_NOTICES));
  const summary = element("summary", {}, `${count(folded.size)} more about symbols`);
  return [notices.filter((notice) => !folded.has(notice)).map(show),
    folded.size > 0 && element("details", {}, summary, [...folded].map(show))];
}

// Returns the element for the page's contents.
function startPage(command, subject, ...controls) {
  const main = element("main");
  const title = element("h1", {}, `pmukit ${command} `, element("span", {}, subject));
  document.title = visible(`${subject} - pmukit ${command}`);
  document.body.append(element("header", {}, title, controls), main);
  return main;
}

// Runs the key's action, if it has one and the key is not one of the browser's own.
function act(key, actions) {
  if (!Object.hasOwn(actions, key.key) || key.ctrlKey || key.altKey || key.metaKey) return;
  key.preventDefault();
  key.stopPropagation();
  actions[key.key]();
}

function obtain(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return map.get(key);
}
