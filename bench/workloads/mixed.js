// Keeps much of Node.js busy (parser, compilers, collector, JSON, zlib, crypto) for five minutes.
"use strict";
const crypto = require("crypto");
const util = require("util");
const vm = require("vm");
const zlib = require("zlib");

const sources = Object.values(process.binding("natives")).filter((s) => typeof s === "string");
const deadline = Date.now() + 300e3;

for (let round = 0; Date.now() < deadline; round++) {
  const source = sources[round % sources.length];
  try {
    new vm.Script(`(function () {${source}\n}) // ${round}`);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }

  const counts = new Map();
  for (const word of source.match(/[A-Za-z_]\w*/g) ?? []) {
    counts.set(word, (counts.get(word) ?? 0) + 1);
  }
  const rows = [...counts].map(([word, count]) => ({ word, count, tags: word.split(/(?=[A-Z])/) }));
  rows.sort((a, b) => b.count - a.count || a.word.localeCompare(b.word));

  const text = JSON.stringify(structuredClone(rows));
  JSON.parse(zlib.gunzipSync(zlib.gzipSync(text)));
  crypto.createHash("sha256").update(util.inspect(rows.slice(0, 20))).digest("hex");
  new Function("n", `let s = ${round}; for (let i = 0; i < n; i++) s += i % 7; return s;`)(1e5);
}
