// The boxes of a flame graph. A box's children are found when they are first needed.

const ALL = { id: -1, name: "all", binary: "", kind: "command", rank: 0, shade: 0 };

// `last` is the part of its period that is the last side's.
function newBox(frame) {
  return {
    frame, period: 0, last: 0, self: 0, nodes: [], parent: null, children: null, depth: 0, start: 0,
  };
}

function addBox(boxes, frame) {
  return boxes.set(frame.id, newBox(frame)).get(frame.id);
}

// `sides` has one selection, or the two of a difference; a box is as wide as both together.
class FlameTree {
  constructor(sides, inverted, isByWeight) {
    const [first, last] = [sides[0], sides.at(-1)];
    const both = (key) =>
      (first === last ? first[key] : first[key].map((value, node) => value + last[key][node]));
    this.profile = first.profile;
    this.inverted = inverted;
    this.isByWeight = isByWeight;
    this.self = both("self");
    this.total = both("total");
    this.last = last;
    this.root = { ...newBox(ALL), period: this.total[0], last: last.period };
    // An inverted box has pairs of nodes: where some stacks end, and the caller now reached.
    for (let node = 1; inverted && node < this.self.length; node++)
      if (this.self[node]) this.root.nodes.push(node, node);
    if (!inverted) this.root.nodes.push(0);
  }

  callees({ nodes }) {
    const { frames, frame, end } = this.profile;
    const found = new Map();
    for (const node of nodes) {
      for (let child = node + 1; child < end[node]; child = end[child]) {
        if (!this.total[child]) continue;
        const box = found.get(frame[child]) ?? addBox(found, frames[frame[child]]);
        box.period += this.total[child];
        box.last += this.last.total[child];
        box.self += this.self[child];
        box.nodes.push(child);
      }
    }
    return found;
  }

  callers({ nodes: pairs }) {
    const { frames, frame, parent } = this.profile;
    const found = new Map();
    for (let at = 0; at < pairs.length; at += 2) {
      const leaf = pairs[at];
      const node = pairs[at + 1];
      const box = found.get(frame[node]) ?? addBox(found, frames[frame[node]]);
      box.period += this.self[leaf];
      box.last += this.last.self[leaf];
      if (parent[node]) box.nodes.push(leaf, parent[node]);
    }
    return found;
  }

  children(box) {
    if (box.children) return box.children;
    let { start } = box;
    box.children = [...(this.inverted ? this.callers(box) : this.callees(box)).values()]
      .sort((a, b) => (this.isByWeight && b.period - a.period) || a.frame.rank - b.frame.rank);
    for (const child of box.children) {
      child.parent = box;
      child.depth = box.depth + 1;
      child.start = start;
      start += child.period;
    }
    return box.children;
  }

  // The frames that pass the test, each with the period of the stacks that it is in.
  framesMatching(test) {
    const { frames, frame, end, nodeCount } = this.profile;
    const found = frames.map((each) => test(each) && { frame: each, period: 0, countedUntil: 0 });
    for (let node = 1; node < nodeCount; node++) {
      const match = found[frame[node]];
      if (!match || node < match.countedUntil) continue;
      match.period += this.total[node];
      match.countedUntil = end[node];
    }
    return found.filter((match) => match?.period);
  }

  // The ids of the frames from the root to the box.
  pathTo(box) {
    const path = [];
    for (let at = box; at.parent; at = at.parent) path.push(at.frame.id);
    return path.reverse();
  }

  // As far along the path as there are boxes.
  follow(path) {
    let box = this.root;
    for (const id of path) {
      const next = this.children(box).find((child) => child.frame.id === id);
      if (!next) break;
      box = next;
    }
    return box;
  }

  boxAt(depth, position) {
    let box = this.root;
    while (box && box.depth < depth)
      box = this.children(box).find(
        ({ start, period }) => position >= start && position < start + period);
    return box;
  }

  // The next box of the same depth; `step` is -1 for left and 1 for right.
  beside(box, step) {
    let row = [this.root];
    while (row[0].depth < box.depth) row = row.flatMap((each) => this.children(each));
    return row[row.indexOf(box) + step];
  }

  widestChild(box) {
    const children = this.children(box);
    return children.reduce((a, b) => (b.period > a.period ? b : a), children[0]);
  }
}
