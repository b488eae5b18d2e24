// The boxes of a flame graph. A box's children are found when they are first needed.

const ALL = { id: -1, name: "all", binary: "", kind: "command", rank: 0, shade: 0 };

// `last` is the part of its period that is the last side's. Its `children` lack any that are
// lighter than `least`.
function newBox(frame, period, parent) {
  const depth = parent ? parent.depth + 1 : 0;
  return {
    frame, period, last: 0, self: 0, nodes: [], parent, children: [], least: Infinity, depth,
    start: 0,
  };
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
    this.root = newBox(ALL, this.total[0], null);
    this.root.last = last.period;
    // By rank, while a box is split.
    this.periods = new Float64Array(this.profile.frames.length);
    this.fresh = new Array(this.profile.frames.length).fill(null);
    // An inverted box has pairs of nodes: where some stacks end, and the caller now reached.
    for (let node = 1; inverted && node < this.self.length; node++)
      if (this.self[node]) this.root.nodes.push(node, node);
    if (!inverted) this.root.nodes.push(0);
  }

  // The same pairs for a box that is not inverted, where a callee has its own weight.
  callees({ nodes }) {
    const { total, profile: { end } } = this;
    const pairs = [];
    for (const node of nodes) {
      for (let child = node + 1; child < end[node]; child = end[child])
        if (total[child]) pairs.push(child, child);
    }
    return pairs;
  }

  // Adds the pairs to `periods`, and returns their ranks in order.
  weigh(pairs) {
    const { periods, profile: { rank } } = this;
    const weights = this.inverted ? this.self : this.total;
    const ranks = [];
    for (let at = 0; at < pairs.length; at += 2) {
      const own = rank[pairs[at + 1]];
      if (!periods[own]) ranks.push(own);
      periods[own] += weights[pairs[at]];
    }
    return ranks.length > 1 ? new Int32Array(ranks).sort() : ranks;
  }

  // Hands the pairs to the `fresh` boxes.
  deal(pairs) {
    const { fresh, inverted, self, last, profile: { rank, parent } } = this;
    for (let at = 0; at < pairs.length; at += 2) {
      const node = pairs[at + 1];
      const box = fresh[rank[node]];
      if (!box) continue;
      if (inverted) {
        box.last += last.self[pairs[at]];
        if (parent[node]) box.nodes.push(pairs[at], parent[node]);
      } else {
        box.last += last.total[node];
        box.self += self[node];
        box.nodes.push(node);
      }
    }
  }

  // Those lighter than `least` may be left out. Most are too narrow to paint, and need no box.
  children(box, least = 0) {
    if (box.least <= least) return box.children;
    const { periods, fresh, profile: { ranked } } = this;
    const pairs = this.inverted ? box.nodes : this.callees(box);
    const ranks = this.weigh(pairs);
    for (const { frame } of box.children) fresh[frame.rank] = false;
    const children = [...box.children];
    let { start } = box;
    for (const rank of ranks) {
      if (periods[rank] >= least && fresh[rank] === null) {
        children.push(fresh[rank] = newBox(ranked[rank], periods[rank], box));
        fresh[rank].start = start;
      }
      start += periods[rank];
    }
    this.deal(pairs);
    for (const rank of ranks) {
      periods[rank] = 0;
      fresh[rank] = null;
    }
    const { isByWeight } = this;
    children.sort((a, b) => (isByWeight && b.period - a.period) || a.frame.rank - b.frame.rank);
    if (isByWeight) children.reduce((at, child) => (child.start = at) + child.period, box.start);
    box.least = least;
    return (box.children = children);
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
