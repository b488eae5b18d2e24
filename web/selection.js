// The part of a profile that a view selects, with its exact weights.

// 1 for each stack that passes the view's tests on code.
function keptStacks(profile, view) {
  const { frame, parent, end, stackNode, stackSpot, spots, nodeCount } = profile;
  const zoomed = numbersIn(view.zoom).reduce((node, id) => profile.callee(node, id), 0);
  const ending = numbersIn(view.ending);
  const keptNodes = new Uint8Array(nodeCount);
  if (zoomed !== undefined) keptNodes.fill(1, zoomed, end[zoomed]);
  if (view.function) {
    const wanted = Number(view.function);
    for (let node = 0; node < nodeCount;) {
      if (frame[node] === wanted) node = end[node];
      else keptNodes[node++] = 0;
    }
  }
  for (let node = 0; ending.length && node < nodeCount; node++) {
    for (let level = 0, at = node; keptNodes[node] && level < ending.length;
         level++, at = parent[at])
      if (frame[at] !== ending[level]) keptNodes[node] = 0;
  }
  const keptSpots = new Uint8Array(spots.map((spot) =>
    Number(view.binary === undefined || spot.frame.binary === view.binary)));
  const kept = new Uint8Array(profile.stackCount);
  for (let stack = 0; stack < kept.length; stack++)
    kept[stack] = keptNodes[stackNode[stack]] & keptSpots[stackSpot[stack]];
  return kept;
}

// Returns the period of the cell's kept stacks, and adds them to `periods` and `samples` if given.
function addCell({ stack, samples: ownSamples, period }, cell, kept, periods, samples) {
  let sum = 0;
  for (let at = cell.first; at < cell.end; at++) {
    const id = stack[at];
    if (!kept[id]) continue;
    sum += period[at];
    if (!periods) continue;
    periods[id] += period[at];
    samples[id] += ownSamples[at];
  }
  return sum;
}

class Selected {
  // `side` chooses one of the two recordings of a difference.
  constructor(profile, view, side = 0) {
    const { stackCount, nodeCount, stackNode, parent } = profile;
    const [first = 0, last = Infinity] = numbersIn(view.span);
    const kept = keptStacks(profile, view);
    const [periods, samples] = [new Float64Array(stackCount), new Float64Array(stackCount)];
    const { command, state } = view;
    const tid = view.thread === undefined ? undefined : Number(view.thread);
    const passes = (wanted, value) => wanted === undefined || wanted === value;
    this.profile = profile;
    this.kept = kept;
    this.cells = []; // Those that are selected.
    this.activity = []; // Each has a cell and its period, whatever the thread and the span.
    for (const cell of profile.cells) {
      const { context, slice } = cell;
      if (context.side !== side || !passes(command, context.command) ||
        !passes(state, context.state))
        continue;
      const isChosen = slice >= first && slice <= last && passes(tid, context.tid);
      const period = addCell(profile.counts, cell, kept, isChosen ? periods : null, samples);
      if (isChosen) this.cells.push(cell);
      if (period) this.activity.push({ cell, period });
    }

    // By node: the period of the stacks that end there, and of all that pass through.
    const self = new Float64Array(nodeCount);
    const spotPeriods = new Float64Array(profile.spots.length);
    const spotSamples = new Float64Array(profile.spots.length);
    for (let stack = 0; stack < stackCount; stack++) {
      self[stackNode[stack]] += periods[stack];
      spotPeriods[profile.stackSpot[stack]] += periods[stack];
      spotSamples[profile.stackSpot[stack]] += samples[stack];
    }
    const total = self.slice();
    for (let node = nodeCount - 1; node > 0; node--) total[parent[node]] += total[node];
    this.self = self;
    this.total = total;
    this.spotPeriods = spotPeriods;
    this.spotSamples = spotSamples;
    this.period = total[0];
    this.samples = spotSamples.reduce((sum, each) => sum + each, 0);
  }

  // The period of the stacks that have a frame which passes the test, each counted once.
  periodThrough(test) {
    const { frames, frame, end, nodeCount } = this.profile;
    const passes = Uint8Array.from(frames, test);
    let period = 0;
    for (let node = 1; node < nodeCount;) {
      if (passes[frame[node]]) period += this.total[node];
      node = passes[frame[node]] ? end[node] : node + 1;
    }
    return period;
  }

  // A function's callers or callees, heaviest first. Under recursion a stack counts once for each.
  neighbours(id, areCallers) {
    const { frames, frame, parent, end, nodeCount } = this.profile;
    const found = new Map();
    for (let node = 1; node < nodeCount; node++) {
      if (frame[areCallers ? node : parent[node]] !== id || !this.total[node]) continue;
      const other = frames[frame[areCallers ? parent[node] : node]];
      if (!other) continue;
      const row = obtain(found, other, () => ({ frame: other, period: 0, countedUntil: 0 }));
      if (node < row.countedUntil) continue;
      row.period += this.total[node];
      row.countedUntil = end[node];
    }
    return [...found.values()].sort((a, b) => b.period - a.period);
  }

  // Each spot that has samples, with its period and samples.
  sampledSpots() {
    return this.profile.spots.filter(({ id }) => this.spotSamples[id])
      .map(({ id, frame, file, line }) =>
             ({ frame, file, line, period: this.spotPeriods[id], samples: this.spotSamples[id] }));
  }
}
