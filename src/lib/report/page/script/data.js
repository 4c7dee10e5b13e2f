// The data that bril-view puts in the page. The Rust types of the same names say more of what each field means.

/** @typedef {number} TextId An index into `Data.strings`. */
/** @typedef {[fn: number, line: number]} Site A function of a program, and one of its lines. */
/** @typedef {{step: number, site: Site | null}} Moment */

/**
 * @template T
 * @typedef {[before: T, after: T]} Pair
 */

/**
 * @typedef {object} Data
 * @property {string[]} strings
 * @property {FunctionView[]} functions Every version of every function.
 * @property {number[][]} programs Every version of the program, as indices into `functions`. The first is the input.
 * @property {Facts} facts
 * @property {StepView[]} steps
 * @property {[Recording, ...Recording[]]} runs
 */

/**
 * @typedef {object} FunctionView
 * @property {TextId} name
 * @property {TextId} signature
 * @property {TextId[]} lines
 * @property {[label: TextId, firstLine: number][]} blocks
 * @property {number[]} unreachable
 * @property {[from: number, to: number, condition: boolean | null, isBack: boolean][]} edges
 * @property {Drawing | null} drawing
 * @property {string} note Why there is no drawing.
 */

/**
 * @typedef {object} Drawing
 * @property {number} width
 * @property {number} height
 * @property {[left: number, top: number, width: number, height: number][]} nodes
 * @property {[x: number, y: number, path: TextId][]} routes
 */

/**
 * Each analysis has a result for each function of the input, or a string that says why not.
 * @typedef {object} Facts
 * @property {((number | null)[] | string)[]} dominators
 * @property {(number[][] | string)[]} frontiers
 * @property {(LoopView[] | string)[]} loops
 * @property {(Pair<TextId[]>[] | string)[]} live
 * @property {({definitions: [variable: TextId, line: number | null][], blocks: Pair<number[]>[]} | string)[]} reaching
 * @property {({values: [line: number, value: TextId][], neverRun: number[]} | string)[]} constants
 * @property {([variable: TextId, zeros: number][] | string)[]} divisibility
 * @property {(number[] | string)[]} counts
 */

/** @typedef {{header: number, depth: number, blocks: number[], latches: number[]}} LoopView */
/** @typedef {{grade: "right" | "wrong" | "unknown", headline: string, detail: string}} Verdict */
/** @typedef {{functions: Pair<number | null>, hunks: [same: number, gone: number, come: number][]}} Diff */

/**
 * A step that is neither broken nor a change left the program as it was.
 * @typedef {{name: string, summary: string, stderr: string, broken: Verdict | null, change: ChangeView | null}} StepView
 */

/**
 * @typedef {object} ChangeView
 * @property {Pair<number>} programs
 * @property {Pair<number>} size
 * @property {Pair<number | null>} executed
 * @property {Verdict} test
 * @property {Verdict} proof
 * @property {Diff[]} diffs
 * @property {Pair<Site | null>} unmatched
 * @property {Pair<[run: number, moment: Moment]> | null} parting
 */

/**
 * @typedef {object} Recording
 * @property {number} program
 * @property {string[]} args
 * @property {Entry[]} log
 * @property {[step: number, text: string][]} printed
 * @property {{kind: "exited", status: number} | {kind: "failed" | "refused", message: string} | {kind: "stopped"}} ending
 * @property {Moment} end
 * @property {boolean} isWatchedToEnd
 */

/**
 * A number starts a step, at that line. The other entries are the step's effects.
 * @typedef {number | [variable: TextId, value: TextId | null] | {call: number} | "return" | {alloc: TextId}
 *   | {store: [region: number, offset: number, value: TextId]} | {free: number}} Entry
 */

/** @type {Data} */
const DATA = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @param {TextId} id */
const textOf = (id) => DATA.strings[id];

/**
 * @param {number} program
 * @param {number} index
 */
const functionOf = (program, index) => DATA.functions[DATA.programs[program][index]];

/** @param {FunctionView} fn */
const nameOf = (fn) => `@${textOf(fn.name)}`;

/**
 * @param {FunctionView} fn
 * @param {number} block
 */
const labelOf = (fn, block) => `.${textOf(fn.blocks[block][0])}`;

/** @param {TextId} line */
const isLabel = (line) => textOf(line).startsWith(".");

/**
 * The indices of a block's lines. A function that could not be cut into blocks has them all in block 0.
 * @param {FunctionView} fn
 * @param {number} block
 */
function linesOf(fn, block) {
  return range(fn.blocks[block]?.[1] ?? 0, fn.blocks[block + 1]?.[1] ?? fn.lines.length);
}

/**
 * @param {FunctionView} fn
 * @param {number} line
 */
const blockAt = (fn, line) => fn.blocks.findLastIndex(([, firstLine]) => firstLine <= line);

/**
 * @param {number} start
 * @param {number} end
 */
const range = (start, end) => Array.from({ length: end - start }, (_, offset) => start + offset);
