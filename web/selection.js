// The part of a profile that a view selects, with its exact weights.

// 1 for each stack that passes the view's tests on code.
function keptStacks(profile, view) {
  const { frame, parent, end, stackNode, stackSpot, spots, nodeCount } = profile;
  const ending = numbersIn(view.ending);
  const keptNodes = new Uint8Array(nodeCount);
  for (const node of profile.nodesAt(numbersIn(view.zoom))) keptNodes.fill(1, node, end[node]);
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
  const keptSpots = new Uint8Array(spots.length).fill(1);
  for (let id = 0; view.binary !== undefined && id < spots.length; id++)
    keptSpots[id] = Number(spots[id].frame.binary === view.binary);
  const kept = new Uint8Array(profile.stackCount);
  for (let stack = 0; stack < kept.length; stack++)
    kept[stack] = keptNodes[stackNode[stack]] & keptSpots[stackSpot[stack]];
  return kept;
}

// The period of the cell's kept stacks. It does not branch, as which they are cannot be predicted.
function weighCell({ stack, period }, { first, end }, kept) {
  let sum = 0;
  for (let at = first; at < end; at++) sum += period[at] * kept[stack[at]];
  return sum;
}

// The same, and adds them to `periods` and `samples`.
function addCell({ stack, samples: ownSamples, period }, { first, end }, kept, periods, samples) {
  let sum = 0;
  for (let at = first; at < end; at++) {
    const id = stack[at];
    if (!kept[id]) continue;
    sum += period[at];
    periods[id] += period[at];
    samples[id] += ownSamples[at];
  }
  return sum;
}

// By node, the period of the stacks that end there and of all that pass through; and by spot.
function sumStacks({ nodeCount, stackNode, stackSpot, parent, spots }, periods, samples) {
  const self = new Float64Array(nodeCount);
  const spotPeriods = new Float64Array(spots.length);
  const spotSamples = new Float64Array(spots.length);
  let sampleCount = 0;
  for (let stack = 0; stack < periods.length; stack++) {
    self[stackNode[stack]] += periods[stack];
    spotPeriods[stackSpot[stack]] += periods[stack];
    spotSamples[stackSpot[stack]] += samples[stack];
    sampleCount += samples[stack];
  }
  const total = self.slice();
  for (let node = nodeCount - 1; node > 0; node--) total[parent[node]] += total[node];
  return { self, total, spotPeriods, spotSamples, sampleCount };
}

class Selected {
  // `side` chooses one of the two recordings of a difference.
  constructor(profile, view, side = 0) {
    const { stackCount, counts } = profile;
    const [first, last] = spanIn(profile, view.span);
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
      const period =
        isChosen ? addCell(counts, cell, kept, periods, samples) : weighCell(counts, cell, kept);
      if (isChosen) this.cells.push(cell);
      if (period) this.activity.push({ cell, period });
    }

    const { self, total, spotPeriods, spotSamples, sampleCount } =
      sumStacks(profile, periods, samples);
    this.stackPeriods = periods;
    this.stackSamples = samples;
    this.self = self;
    this.total = total;
    this.spotPeriods = spotPeriods;
    this.spotSamples = spotSamples;
    this.period = total[0];
    this.samples = sampleCount;
  }

  // The period of the stacks that have a frame which passes the test, each counted once.
  periodThrough(test) {
    const { frames, frame, end, nodeCount } = this.profile;
    const passes = new Uint8Array(frames.map(test));
    let period = 0;
    for (let node = 1; node < nodeCount;) {
      if (passes[frame[node]]) period += this.total[node];
      node = passes[frame[node]] ? end[node] : node + 1;
    }
    return period;
  }

  // A function's callers or callees. Under recursion a stack counts once for each.
  neighbours(id, areCallers) {
    const { frames, frame, parent, end, nodeCount } = this.profile;
    const periods = new Float64Array(frames.length);
    const countedUntil = new Int32Array(frames.length);
    const found = [];
    for (let node = 1; node < nodeCount; node++) {
      if (!this.total[node] || frame[areCallers ? node : parent[node]] !== id) continue;
      const other = frame[areCallers ? parent[node] : node];
      if (other < 0 || node < countedUntil[other]) continue;
      if (!periods[other]) found.push(other);
      periods[other] += this.total[node];
      countedUntil[other] = end[node];
    }
    return found.map((other) => ({ frame: frames[other], period: periods[other] }));
  }

  // The samples taken at each line.
  sampledLines() {
    const { spots } = this.profile;
    const rowOfLine = new Int32Array(spots.length);
    const rows = [];
    for (let id = 0; id < spots.length; id++) {
      if (!this.spotSamples[id] && !this.spotPeriods[id]) continue;
      const { frame, file, line, sameLine } = spots[id];
      if (!file) continue;
      rowOfLine[sameLine.id] ||= rows.push({ frame, file, line, period: 0, samples: 0 });
      const row = rows[rowOfLine[sameLine.id] - 1];
      row.period += this.spotPeriods[id];
      row.samples += this.spotSamples[id];
    }
    return rows;
  }

  // A function's lines, each with its `self` and, with what it calls, its `total`.
  linesOf(wanted) {
    const { spots, spot, frame, parent, end, stackNode, stackSpot } = this.profile;
    const found = new Map();
    const lineOfSpot = new Array(spots.length);
    for (const { id, frame: own, file, line, sameLine } of spots) {
      if (own !== wanted || !file) continue;
      lineOfSpot[id] = obtain(found, sameLine, () => ({ file, line, self: 0, total: 0, until: 0 }));
    }
    if (!found.size) return [];
    for (let node = 1; node < this.total.length; node++) {
      const row = frame[node] === wanted.id && lineOfSpot[spot[node]];
      if (!row || node < row.until) continue;
      row.total += this.total[node];
      row.until = end[node];
    }
    for (let stack = 0; stack < this.stackPeriods.length; stack++) {
      const period = this.stackPeriods[stack];
      const row = period && lineOfSpot[stackSpot[stack]];
      if (!row) continue;
      // Under recursion the stack may have been counted for this line already.
      let node = stackNode[stack];
      while (node > 0 && lineOfSpot[spot[node]] !== row) node = parent[node];
      row.self += period;
      if (!node) row.total += period;
    }
    return [...found.values()].filter((row) => row.total);
  }

  // By an instruction's index plus one, its period. Under 0 is the rest of the function's own.
  instructionsOf(wanted) {
    const periods = new Map();
    for (const { id, frame, instruction } of this.profile.spots) {
      if (frame === wanted && this.spotPeriods[id])
        periods.set(instruction, (periods.get(instruction) ?? 0) + this.spotPeriods[id]);
    }
    return periods;
  }
}
