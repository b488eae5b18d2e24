// The tree of a flame graph, from the lists that cli/html/flame.h describes.

class FlameTree {
  constructor({ frames, nodes, least_period: leastPeriod }, period) {
    this.frames = frames.map(([name, binary, kind]) => ({ name: visible(name), binary, kind }));
    this.leastPeriod = leastPeriod;
    const all = { name: "all", binary: "", kind: "command" };
    this.root = { frame: all, depth: 0, start: 0, period, self: 0, children: [] };
    this.nodes = [this.root];

    const path = [this.root];
    for (let at = 0; at < nodes.length; at += 4) {
      const [depth, frame, total, self] = nodes.slice(at, at + 4);
      const parent = path[depth - 1];
      const before = parent.children.at(-1);
      const start = before ? before.start + before.period : parent.start;
      path[depth] =
        { frame: this.frames[frame], depth, start, period: total, self, parent, children: [] };
      parent.children.push(path[depth]);
      this.nodes.push(path[depth]);
    }
    this.depth = this.nodes.reduce((deepest, node) => Math.max(deepest, node.depth), 0);
    // Sums beyond 2^53 are rounded, so a shortfall must be more than that rounding.
    this.isPruned = this.nodes.some((node) =>
      node.children.reduce((sum, child) => sum + child.period, node.self) <
        node.period * (1 - 1e-12));
  }

  // Marks the frames whose names hold the text. Returns their period, counting a stack once.
  search(text) {
    const wanted = text.toLowerCase();
    let period = 0;
    let countedDepth = Infinity;
    for (const frame of this.frames)
      frame.matches = wanted !== "" && frame.name.toLowerCase().includes(wanted);
    for (const node of this.nodes) {
      if (node.depth > countedDepth) continue;
      countedDepth = node.frame.matches ? node.depth : Infinity;
      if (node.frame.matches) period += node.period;
    }
    return period;
  }

  nodeAt(depth, position) {
    let node = this.root;
    while (node && node.depth < depth)
      node = node.children.find(({ start, period }) =>
        position >= start && position < start + period);
    return node;
  }

  // The next node of the same depth within `within`; `step` is -1 for left and 1 for right.
  beside(node, step, within) {
    const row = this.nodes.filter(({ depth, start }) =>
      depth === node.depth && start >= within.start && start < within.start + within.period);
    return row[row.indexOf(node) + step];
  }

  widestChild(node) {
    return node.children.reduce((a, b) => (b.period > a.period ? b : a), node.children[0]);
  }
}
