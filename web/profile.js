// An event's stacks, from the lists that src/report/page_stacks.h describes.

const DIGITS = new Uint8Array(128);
[..."ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"]
  .forEach((letter, value) => { DIGITS[letter.charCodeAt(0)] = value; });

class PackedList {
  constructor(text) {
    this.text = text;
    this.at = 0;
  }

  get hasMore() {
    return this.at < this.text.length;
  }

  next() {
    let digit = DIGITS[this.text.charCodeAt(this.at++)];
    let number = digit & 31;
    for (let scale = 32; digit >= 32; scale *= 32) {
      digit = DIGITS[this.text.charCodeAt(this.at++)];
      number += (digit & 31) * scale;
    }
    return number;
  }
}

// What all events share. A frame's `rank` is its place in the order of names. A spot is a frame,
// and perhaps a line and an instruction; files and instructions count from 1. Spots that differ
// only in their instructions have one `sameLine`.
function readNames(data) {
  const frames =
    data.frames.map(([name, binary, kind], id) => ({ id, name, binary, kind, rank: 0, shade: 0 }));
  const compare = (a, b) => Number(a > b) - Number(a < b);
  const ranked = [...frames].sort((a, b) => compare(a.name, b.name) || compare(a.binary, b.binary));
  ranked.forEach((frame, rank) => { frame.rank = rank; });
  const lines = new Map();
  const spots = [];
  for (const list = new PackedList(data.spots); list.hasMore;) {
    const spot = {
      id: spots.length,
      frame: frames[list.next()],
      file: list.next(),
      line: list.next(),
      instruction: list.next(),
      sameLine: null,
    };
    const key = spot.file ? `${spot.frame.id} ${spot.file} ${spot.line}` : spot.frame.id;
    spot.sameLine = obtain(lines, key, () => spot);
    spots.push(spot);
  }
  return { frames, ranked, spots, files: [null, ...data.files] };
}

// Nodes are calls, in preorder: node 0 is the root, and a node's callees lie before its `end`.
// A frame has a node for each line that it calls from, so siblings may share one.
// A stack is a node and the spot where it was sampled. A cell is a context in a slice of time, and
// has a run of counts, each of one stack.
class Profile {
  constructor({ frames, ranked, spots, files }, packed) {
    this.frames = frames;
    this.ranked = ranked;
    this.spots = spots;
    this.files = files;
    this.timeStep = packed.time_step;
    this.start = packed.start;
    this.contexts = packed.contexts.map(([side, command, tid, state, ...keys]) =>
      ({ side, command, tid, state, keys }));

    const entries = new PackedList(packed.nodes);
    const size = (packed.nodes.length >>> 1) + 1; // At most.
    const [frame, rank, spot, parent, end, stackNode, stackSpot, stackOfEntry] =
      Array.from({ length: 8 }, () => new Int32Array(size));
    let [nodes, stacks, open, afterStack] = [1, 0, 0, 0];
    frame[0] = parent[0] = -1;
    for (let entry = 0; entries.hasMore; entry++) {
      for (let up = entries.next() - afterStack; up > 0; up--, open = parent[open])
        end[open] = nodes;
      const label = entries.next();
      afterStack = label & 1;
      if (afterStack) {
        stackNode[stacks] = open;
        stackSpot[stacks] = label >>> 1;
        stackOfEntry[entry] = stacks++;
      } else {
        spot[nodes] = label >>> 1;
        frame[nodes] = spots[label >>> 1].frame.id;
        rank[nodes] = frames[frame[nodes]].rank;
        parent[nodes] = open;
        open = nodes++;
      }
    }
    for (; open >= 0; open = parent[open]) end[open] = nodes;
    this.nodeCount = nodes;
    this.stackCount = stacks;
    this.frame = frame;
    this.rank = rank;
    this.spot = spot;
    this.parent = parent;
    this.end = end;
    this.stackNode = stackNode;
    this.stackSpot = stackSpot;
    this.cells = [];
    this.counts = this.readCells(new PackedList(packed.cells), stackOfEntry, packed.usual_period);
    this.sliceCount = this.cells.reduce((most, cell) => Math.max(most, cell.slice + 1), 0);
  }

  readCells(numbers, stackOfEntry, usualPeriod) {
    const most = numbers.text.length >>> 1;
    const [stack, samples, period] =
      [new Int32Array(most), new Float64Array(most), new Float64Array(most)];
    for (let next = 0; numbers.hasMore;) {
      const context = this.contexts[numbers.next()];
      const cell = { context, slice: numbers.next(), first: next, end: next + numbers.next() };
      for (let entry = 0; next < cell.end; next++) {
        entry += numbers.next();
        const doubled = numbers.next();
        stack[next] = stackOfEntry[entry];
        samples[next] = Math.floor(doubled / 2);
        period[next] = doubled > 2 * samples[next] ? numbers.next() : samples[next] * usualPeriod;
      }
      this.cells.push(cell);
    }
    return { stack, samples, period };
  }

  // The nodes that a path of frames leads to, from the root.
  nodesAt(path) {
    let nodes = [0];
    for (const frame of path) {
      const callees = [];
      for (const node of nodes) {
        for (let child = node + 1; child < this.end[node]; child = this.end[child])
          if (this.frame[child] === frame) callees.push(child);
      }
      nodes = callees;
    }
    return nodes;
  }
}
