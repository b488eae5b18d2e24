// Compiles and runs functions until the JIT map has a million lines, then runs them again.
// Usage: node --perf-basic-prof many_functions.js PID-FILE
"use strict";
const fs = require("fs");

const LINES = 1e6;
const BATCH = 20000;
const functions = [];

function countLines() {
  const map = fs.readFileSync(`/tmp/perf-${process.pid}.map`);
  let lines = 0;
  for (let at = 0; (at = map.indexOf(10, at) + 1); ) lines++;
  return lines;
}

function addBatch() {
  const texts = [];
  for (let id = functions.length; texts.length < BATCH; id++) {
    texts.push(`(function handler${id}(n) { let s = 0; while (n--) s ^= n + ${id}; return s; })`);
  }
  for (const made of eval(`[${texts}]`)) {
    made(1);
    functions.push(made);
  }
}

fs.writeFileSync(process.argv[2], String(process.pid));
const before = countLines();
addBatch();
const batches = LINES / (countLines() - before);
while (functions.length < batches * BATCH) addBatch();
for (const made of functions) made(300);
