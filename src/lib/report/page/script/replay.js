// The state of a recorded run at any step, found by applying its log from the start. That is quick enough to do on
// every key press, so going back needs nothing special.

/** @typedef {{value: TextId, step: number}} Held A value, and the step that put it there: -1 for an argument of main. */
/**
 * A frame at its latest step. `calledAt` is the step that made it: -1 for main.
 * @typedef {{fn: number, calledAt: number, line: number, step: number, variables: Map<TextId, Held>}} Frame
 */
/** @typedef {{size: TextId, step: number, cells: Map<number, Held>}} Region */

/**
 * @typedef {object} State
 * @property {Frame[]} frames From the outermost.
 * @property {Map<number, Region>} heap The regions that have not been freed.
 */

/**
 * How things stand just before instruction number `wanted` runs, or after the last if there is no such instruction.
 * @param {Entry[]} log
 * @param {number} wanted
 * @returns {State}
 */
function stateAt(log, wanted) {
  /** @type {State} */
  const { frames, heap } = { frames: [], heap: new Map() };
  let [step, regionCount] = [-1, 0];
  for (const entry of log) {
    const frame = frames[frames.length - 1];
    if (typeof entry === "number") {
      [frame.line, frame.step] = [entry, ++step];
      if (step === wanted) break;
    } else if (entry === "return") {
      frames.pop();
    } else if (Array.isArray(entry)) {
      const [name, value] = entry;
      if (value === null) frame.variables.delete(name);
      // For the result of a call, the frame's own latest step is the call and not the callee's `ret`.
      else frame.variables.set(name, { value, step: frame.step });
    } else if ("call" in entry) {
      frames.push({ fn: entry.call, calledAt: step, line: 0, step, variables: new Map() });
    } else if ("alloc" in entry) {
      heap.set(++regionCount, { size: entry.alloc, step, cells: new Map() });
    } else if ("store" in entry) {
      heap.get(entry.store[0])?.cells.set(entry.store[1], { value: entry.store[2], step });
    } else {
      heap.delete(entry.free);
    }
  }
  return { frames, heap };
}

/**
 * How many frames there are at each step.
 * @param {Entry[]} log
 */
function depthsOf(log) {
  const depths = [];
  let depth = 0;
  for (const entry of log) {
    if (typeof entry === "number") depths.push(depth);
    else if (entry === "return") depth--;
    else if ("call" in entry) depth++;
  }
  return depths;
}

/** @param {Recording} run */
const recordedSteps = (run) => run.log.filter((entry) => typeof entry === "number").length;

/**
 * The output as lines, each in the pieces that single instructions wrote.
 * @param {Recording["printed"]} printed
 */
function outputLines(printed) {
  /** @type {Recording["printed"][]} */
  const lines = [[]];
  for (const [step, text] of printed) {
    for (const piece of text.split(/(?<=\n)/)) {
      lines[lines.length - 1].push([step, piece.replace("\n", "")]);
      if (piece.endsWith("\n")) lines.push([]);
    }
  }
  return lines.filter((line) => line.length > 0);
}
