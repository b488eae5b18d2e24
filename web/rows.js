// A selection's rows, grouped by the keys of --sort as the text report groups them.

const NO_LINE = "[no line]";

function lineText({ files }, { file, line }) {
  return file ? `${files[file]}:${line}` : NO_LINE;
}

// The value of each key that belongs to a place in the code.
const CODE_KEYS = {
  dso: (_, { frame }) => frame.binary,
  symbol: (_, { frame }) => frame.name,
  srcline: lineText,
  srcfile: ({ files }, { file }) => files[file] ?? NO_LINE,
};

// Adds up the cells' counts in `sums`, lists their stacks there, and returns how many those are.
function sumByStack({ stack, samples, period }, cells, kept, sums) {
  let length = 0;
  for (const cell of cells) {
    for (let at = cell.first; at < cell.end; at++) {
      const id = stack[at];
      if (!kept[id] || (!samples[at] && !period[at])) continue;
      if (!sums.samples[id] && !sums.periods[id]) sums.stacks[length++] = id;
      sums.samples[id] += samples[at];
      sums.periods[id] += period[at];
    }
  }
  return length;
}

// A row is a pair: a group of contexts, and a group of places.
class RowCounter {
  constructor(profile, keys, wantsChildren) {
    const codeKeys = keys.filter((key) => key in CODE_KEYS);
    const hasLines = keys.includes("srcline") || keys.includes("srcfile");
    const ids = new Map();
    const places = []; // One of each group.
    const groupOf = (place) => {
      const key = codeKeys.map(
        (each) => (each === "symbol" ? place.frame.id : CODE_KEYS[each](profile, place)));
      return obtain(ids, key.join("\0"), () => places.push(place) - 1);
    };
    const frameGroups =
      new Int32Array(profile.frames.map((frame) => (frame.binary ? groupOf({ frame }) : -1)));
    this.profile = profile;
    this.keys = keys;
    this.places = places;
    // The page has the lines of samples, and not those of their callers.
    this.hasChildren = wantsChildren && !hasLines;
    this.spotGroups = new Int32Array(profile.spots.map((spot) =>
      (hasLines ? groupOf(spot) : frameGroups[spot.frame.id])));
    this.nodeGroups = this.outermostGroups(frameGroups);
    this.contextKeys =
      new Map(profile.contexts.map((context) => [context, context.keys.join("\0")]));
  }

  // -1 for a node that has a caller in its own group, so that a stack counts once.
  outermostGroups(frameGroups) {
    const { frame, end, nodeCount } = this.profile;
    const groups = new Int32Array(nodeCount).fill(-1);
    const coveredUntil = new Int32Array(this.places.length);
    for (let node = 1; node < nodeCount; node++) {
      const group = frameGroups[frame[node]];
      if (group < 0 || node < coveredUntil[group]) continue;
      groups[node] = group;
      coveredUntil[group] = end[node];
    }
    return groups;
  }

  rows(selected) {
    const isByCode = this.keys.every((key) => key === "comm" || key in CODE_KEYS);
    return isByCode ? this.rowsOfTree(selected) : this.rowsOfCells(selected);
  }

  // Returns a function that finds or adds the row of a group, for one context after another.
  rowFinder(rows) {
    const rowOfGroup = new Int32Array(this.places.length).fill(-1);
    return (group, context) => {
      if (rowOfGroup[group] < 0 || rows[rowOfGroup[group]].context !== context) {
        rowOfGroup[group] = rows.length;
        rows.push({ context, place: this.places[group], samples: 0, period: 0, children: 0 });
      }
      return rows[rowOfGroup[group]];
    };
  }

  // Each command has a part of the tree to itself, so the selection has the sums already.
  rowsOfTree({ total, stackPeriods, stackSamples }) {
    const { frames, frame, end, nodeCount, stackCount, stackNode, stackSpot } = this.profile;
    const { spotGroups, nodeGroups, hasChildren } = this;
    const rows = [];
    const rowOf = this.rowFinder(rows);
    const everyCommand = this.keys.includes("comm") ? null : { keys: [] };
    for (let command = 1, stack = 0; command < nodeCount; command = end[command]) {
      const context = everyCommand ?? { keys: [frames[frame[command]].name] };
      for (; stack < stackCount && stackNode[stack] < end[command]; stack++) {
        if (!stackSamples[stack] && !stackPeriods[stack]) continue;
        const row = rowOf(spotGroups[stackSpot[stack]], context);
        row.samples += stackSamples[stack];
        row.period += stackPeriods[stack];
      }
      for (let node = command; hasChildren && node < end[command]; node++) {
        if (total[node] && nodeGroups[node] >= 0)
          rowOf(nodeGroups[node], context).children += total[node];
      }
    }
    return rows;
  }

  rowsOfCells(selected) {
    const { nodeCount, stackCount } = this.profile;
    const byContext = new Map();
    const rows = [];
    const scratch = {
      totals: new Float64Array(nodeCount),
      isMet: new Uint8Array(nodeCount),
      met: new Int32Array(nodeCount),
      findRow: this.rowFinder(rows),
      sums: {
        stacks: new Int32Array(stackCount),
        periods: new Float64Array(stackCount),
        samples: new Float64Array(stackCount),
      },
    };
    for (const cell of selected.cells)
      obtain(byContext, this.contextKeys.get(cell.context), () => []).push(cell);
    for (const cells of byContext.values()) this.addRows(cells, selected.kept, scratch);
    return rows;
  }

  addRows(cells, kept, { totals, isMet, met, findRow, sums }) {
    const { stackNode, stackSpot, parent } = this.profile;
    const { spotGroups, nodeGroups, hasChildren } = this;
    const rowOf = (group) => findRow(group, cells[0].context);
    // Nodes are listed from the end of `met`, each before its caller.
    let firstMet = met.length;
    for (let at = sumByStack(this.profile.counts, cells, kept, sums) - 1; at >= 0; at--) {
      const id = sums.stacks[at];
      const row = rowOf(spotGroups[stackSpot[id]]);
      const period = sums.periods[id];
      row.samples += sums.samples[id];
      row.period += period;
      sums.samples[id] = sums.periods[id] = 0;
      if (!hasChildren) continue;
      totals[stackNode[id]] += period;
      let fresh = 0;
      for (let node = stackNode[id]; node > 0 && !isMet[node]; node = parent[node]) fresh++;
      firstMet -= fresh;
      for (let node = stackNode[id], step = 0; step < fresh; node = parent[node], step++) {
        met[firstMet + step] = node;
        isMet[node] = 1;
      }
    }
    for (let at = firstMet; at < met.length; at++) {
      const node = met[at];
      if (nodeGroups[node] >= 0) rowOf(nodeGroups[node]).children += totals[node];
      totals[parent[node]] += totals[node];
      totals[node] = isMet[node] = 0;
    }
  }

  // A function that gives a row's value of the key.
  reader(key) {
    const index = this.keys.filter((each) => !(each in CODE_KEYS)).indexOf(key);
    return index < 0 ? (row) => CODE_KEYS[key](this.profile, row.place) :
                       (row) => row.context.keys[index];
  }
}
