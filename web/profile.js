// An event's stacks, from the lists that src/report/page_stacks.h describes.

const DIGITS = new Uint8Array(128);
[..."ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"]
  .forEach((letter, value) => { DIGITS[letter.charCodeAt(0)] = value; });

function unpack(text) {
  const letters = new TextEncoder().encode(text);
  const numbers = new Float64Array(letters.length);
  let length = 0;
  for (let at = 0, scale = 1; at < letters.length; at++) {
    const digit = DIGITS[letters[at]];
    numbers[length] += (digit & 31) * scale;
    scale = digit < 32 ? 1 : scale * 32;
    if (digit < 32) length++;
  }
  return numbers.subarray(0, length);
}

// What all events share. A spot is a function and perhaps a line; its file counts from 1.
function readNames(data) {
  const frames = data.frames.map(([name, binary, kind], id) => ({ id, name, binary, kind }));
  const numbers = unpack(data.spots);
  const spots = Array.from({ length: numbers.length / 3 }, (_, id) =>
    ({ id, frame: frames[numbers[3 * id]], file: numbers[3 * id + 1], line: numbers[3 * id + 2] }));
  return { frames, spots, files: [null, ...data.files] };
}

// Nodes are calls, in preorder: node 0 is the root, and a node's callees lie before its `end`.
// A stack is a node and the spot where it was sampled. A cell is a context in a slice of time, and
// has a run of counts, each of one stack.
class Profile {
  constructor({ frames, spots, files }, packed) {
    this.frames = frames;
    this.spots = spots;
    this.files = files;
    this.timeStep = packed.time_step;
    this.start = packed.start;
    this.contexts = packed.contexts.map(([side, command, tid, state, ...keys]) =>
      ({ side, command, tid, state, keys }));

    const entries = unpack(packed.nodes);
    const size = entries.length / 2 + 1;
    const [frame, parent, end, stackNode, stackSpot, stackOfEntry] =
      Array.from({ length: 6 }, () => new Int32Array(size));
    let [nodes, stacks, open, afterStack] = [1, 0, 0, 0];
    frame[0] = parent[0] = -1;
    for (let entry = 0; entry < size - 1; entry++) {
      for (let up = entries[2 * entry] - afterStack; up > 0; up--, open = parent[open])
        end[open] = nodes;
      const label = entries[2 * entry + 1];
      afterStack = label & 1;
      if (afterStack) {
        stackNode[stacks] = open;
        stackSpot[stacks] = label >>> 1;
        stackOfEntry[entry] = stacks++;
      } else {
        frame[nodes] = label >>> 1;
        parent[nodes] = open;
        open = nodes++;
      }
    }
    for (; open >= 0; open = parent[open]) end[open] = nodes;
    this.nodeCount = nodes;
    this.stackCount = stacks;
    this.frame = frame;
    this.parent = parent;
    this.end = end;
    this.stackNode = stackNode;
    this.stackSpot = stackSpot;
    this.cells = [];
    this.counts = this.readCells(unpack(packed.cells), stackOfEntry, packed.usual_period);
    this.sliceCount = this.cells.reduce((most, cell) => Math.max(most, cell.slice + 1), 0);
  }

  readCells(numbers, stackOfEntry, usualPeriod) {
    const most = numbers.length >>> 1;
    const [stack, samples, period] =
      [new Int32Array(most), new Float64Array(most), new Float64Array(most)];
    for (let at = 0, next = 0; at < numbers.length;) {
      const context = this.contexts[numbers[at++]];
      const cell = { context, slice: numbers[at++], first: next, end: next + numbers[at++] };
      for (let entry = 0; next < cell.end; next++) {
        entry += numbers[at++];
        const doubled = numbers[at++];
        stack[next] = stackOfEntry[entry];
        samples[next] = Math.floor(doubled / 2);
        period[next] = doubled > 2 * samples[next] ? numbers[at++] : samples[next] * usualPeriod;
      }
      this.cells.push(cell);
    }
    return { stack, samples, period };
  }

  // Undefined if there is no such call.
  callee(node, frame) {
    for (let child = node + 1; child < this.end[node]; child = this.end[child])
      if (this.frame[child] === frame) return child;
    return undefined;
  }
}
