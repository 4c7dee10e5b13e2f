// The analyses, drawn over a function of the input. Every colour comes with words that say the same.

/**
 * What an overlay works with.
 * @typedef {object} Scene
 * @property {Listing} listing
 * @property {number} index Which function of the input it lists.
 * @property {number | null} block The block that is picked.
 * @property {string | null} variable The variable that is picked.
 * @property {(blocks: number[]) => Child[]} blockLinks
 * @property {(names: string[]) => Child[]} variableLinks
 */

/** @typedef {[term: string, ...Child[]]} Fact A row of the panel under the text and the graph. */

/**
 * Each overlay marks the listing, and gives facts about what is picked, or else a sentence.
 * @type {[name: string, draw: (scene: Scene) => Fact[] | string][]}
 */
const OVERLAYS = [
  ["Edges", drawEdges],
  ["Dominators", drawDominators],
  ["Loops", drawLoops],
  ["Live variables", drawLiveness],
  ["Reaching definitions", drawReaching],
  ["Constants", drawConstants],
  ["Counts", drawCounts],
];

/** @param {string} excuse */
const unavailable = (excuse) => `This analysis is not available: ${excuse}.`;

/** @param {Scene} scene */
function drawEdges({ listing: { fn }, block, blockLinks }) {
  if (block === null) return "Pick a block or a variable, in the text or in the graph. Dashed edges close loops.";
  /** @type {(here: 0 | 1, there: 0 | 1) => Child[]} */
  const neighbours = (here, there) =>
    blockLinks([...new Set(fn.edges.filter((edge) => edge[here] === block).map((edge) => edge[there]))]);
  return /** @type {Fact[]} */ ([["Predecessors", ...neighbours(1, 0)], ["Successors", ...neighbours(0, 1)]]);
}

/** @param {Scene} scene */
function drawDominators({ listing, index, block, blockLinks }) {
  const [parents, frontiers] = [DATA.facts.dominators[index], DATA.facts.frontiers[index]];
  if (typeof parents === "string") return unavailable(parents);
  if (block === null) {
    parents.forEach((parent, each) => parent !== null && listing.badge(each, `idom ${labelOf(listing.fn, parent)}`));
    return "Pick a block to see what dominates it, what it dominates, and its frontier.";
  }
  const above = [];
  for (let next = parents[block]; next !== null; next = parents[next]) above.push(next);
  const children = parents.map(() => /** @type {number[]} */ ([]));
  parents.forEach((parent, each) => parent !== null && children[parent].push(each));
  const below = [...children[block]];
  for (const each of below) below.push(...children[each]);
  below.sort((a, b) => a - b);

  const frontier = typeof frontiers === "string" ? [] : frontiers[block];
  /** @type {Map<number, [className: string, words: string]>} */
  const roles = new Map();
  above.forEach((each) => roles.set(each, ["violet", "dominator"]));
  below.forEach((each) => roles.set(each, ["green", "dominated"]));
  frontier.forEach((each) => roles.set(each, ["amber", roles.has(each) ? "dom, frontier" : "frontier"]));
  for (const [each, [className, words]] of roles) {
    listing.markBlock(each, className);
    listing.badge(each, words);
  }
  return /** @type {Fact[]} */ ([
    ["Dominators, nearest first", ...blockLinks(above)],
    ["Dominates", ...blockLinks(below)],
    ["Frontier", ...(typeof frontiers === "string" ? [unavailable(frontiers)] : blockLinks(frontier))],
  ]);
}

/** @param {Scene} scene */
function drawLoops({ listing, index, block, blockLinks }) {
  const loops = DATA.facts.loops[index];
  if (typeof loops === "string") return unavailable(loops);
  if (loops.length === 0) return "This function has no natural loop.";
  /** @type {Map<number, LoopView>} */
  const innermost = new Map();
  for (const loop of loops.toSorted((a, b) => a.depth - b.depth)) loop.blocks.forEach((it) => innermost.set(it, loop));
  for (const [each, { header, depth }] of innermost) {
    listing.markBlock(each, ["green", "amber", "violet"][(depth - 1) % 3]);
    listing.badge(each, each === header ? `header ${depth}` : `depth ${depth}`);
  }
  const loop = block === null ? undefined : innermost.get(block);
  if (!loop) return /** @type {Fact[]} */ ([["Loop headers", ...blockLinks(loops.map(({ header }) => header))]]);
  return /** @type {Fact[]} */ ([
    ["Innermost loop", ...blockLinks([loop.header]), ` at depth ${loop.depth}`],
    ["Its blocks", ...blockLinks(loop.blocks)],
    ["Its latches", ...blockLinks(loop.latches)],
  ]);
}

/**
 * Marks the blocks where something holds at the start, the end or both.
 * @param {Listing} listing
 * @param {boolean[][]} holds
 * @param {string} word
 */
function markEnds(listing, holds, word) {
  holds.forEach((ends, block) => {
    if (!ends.includes(true)) return;
    listing.markBlock(block, "green");
    listing.badge(block, `${word} ${["in", "out"].filter((_, end) => ends[end]).join(", ")}`);
  });
}

/** @param {Scene} scene */
function drawLiveness({ listing, index, block, variable, variableLinks }) {
  const live = DATA.facts.live[index];
  if (typeof live === "string") return unavailable(live);
  const names = live.map((ends) => ends.map((variables) => variables.map(textOf)));
  names.forEach(([atStart, atEnd], each) => {
    if (listing.fn.unreachable.includes(each)) return;
    /** @type {(words: string, variables: string[]) => Element} */
    const row = (words, variables) => {
      const listed = variables.flatMap((name) => [" ", element("span", "variable", name)]);
      return fill(element("div", "comment"), [`# ${words}:`, ...listed, variables.length === 0 && " none"]);
    };
    listing.marks.insert(listing.blocks[each].firstElementChild ?? undefined, "afterend", row("in", atStart));
    listing.marks.insert(listing.blocks[each], "beforeend", row("out", atEnd));
    if (variable === null) listing.badge(each, `${atStart.length} in, ${atEnd.length} out`);
  });
  if (variable !== null) markEnds(listing, names.map((ends) => ends.map((it) => it.includes(variable))), "live");
  if (block === null) return "Pick a variable to see where it is live, or a block to list what is live there.";
  return /** @type {Fact[]} */ ([
    ["Live in", ...variableLinks(names[block][0])],
    ["Live out", ...variableLinks(names[block][1])],
  ]);
}

/** @param {Scene} scene */
function drawReaching({ listing, index, block, variable }) {
  const reaching = DATA.facts.reaching[index];
  if (typeof reaching === "string") return unavailable(reaching);
  const { definitions, blocks } = reaching;
  /** @param {number} definition */
  const isWanted = (definition) => variable === null || textOf(definitions[definition][0]) === variable;
  definitions.forEach(([, line], number) => line !== null && listing.remark(listing.lines[line], `d${number}`));
  if (block === null) return "Pick a block to see which definitions reach it, and a variable to see only its own.";

  const [atStart, atEnd] = blocks[block].map((numbers) => numbers.filter(isWanted));
  const lines = atStart.map((number) => definitions[number][1]).filter((line) => line !== null);
  lines.forEach((line) => listing.markLine(line, "reaches"));
  const sources = lines.map((line) => blockAt(listing.fn, line));
  for (const source of new Set(sources)) listing.badge(source, `${sources.filter((it) => it === source).length} reach`);
  /** @param {number[]} numbers */
  const links = (numbers) =>
    numbers.map((number) => {
      const [name, line] = definitions[number];
      const words = `${textOf(name)} ${line === null ? "(parameter)" : `(d${number})`}`;
      return button("chip", () => listing.showLine(line ?? 0), words);
    });
  return /** @type {Fact[]} */ ([["Reach its start", ...links(atStart)], ["Reach its end", ...links(atEnd)]]);
}

/** @param {Scene} scene */
function drawConstants({ listing, index, variableLinks, blockLinks }) {
  const [constants, divisibility] = [DATA.facts.constants[index], DATA.facts.divisibility[index]];
  if (typeof constants === "string") return unavailable(constants);
  if (typeof divisibility === "string") return unavailable(divisibility);
  const { fn } = listing;
  const values = new Map(constants.values);
  const zeros = new Map(divisibility.filter(([, bits]) => bits > 0).map(([name, bits]) => [textOf(name), bits]));
  /** @type {[Set<string>, Set<string>]} */
  const [folded, multiples] = [new Set(), new Set()];
  fn.lines.forEach((text, line) => {
    const [[, name], [, afterName], op] = tokensOf(textOf(text));
    if (!afterName.endsWith("= ") || op[1] === "const") return;
    const [value, bits] = [values.get(line), zeros.get(name)];
    if (value !== undefined) {
      listing.remark(listing.lines[line], `always ${textOf(value)}`);
      listing.markLine(line, "reaches");
      folded.add(name);
    } else if (bits !== undefined) {
      listing.remark(listing.lines[line], bits === 64 ? "always 0" : `a multiple of ${2n ** BigInt(bits)}`);
      listing.markLine(line, "multiple");
      multiples.add(name);
    }
  });
  for (const block of constants.neverRun) {
    listing.markBlock(block, "faded");
    listing.badge(block, "never runs");
  }
  return /** @type {Fact[]} */ ([
    ["Computed, but constant", ...variableLinks([...folded])],
    ["Multiples of a power of two", ...variableLinks([...multiples])],
    ["Never run", ...blockLinks(constants.neverRun)],
  ]);
}

/** @param {Scene} scene */
function drawCounts({ listing, index }) {
  const [counts, { ending, end }] = [DATA.facts.counts[index], DATA.runs[0]];
  if (typeof counts === "string") return unavailable(ending.kind === "refused" ? ending.message : counts);
  const hottest = DATA.facts.counts.flat().map(Number).reduce((most, count) => (count > most ? count : most), 1);
  counts.forEach((count, block) => {
    listing.markBlock(block, count === 0 ? "faded" : `heat-${Math.ceil(4 * Math.sqrt(count / hottest))}`);
    listing.badge(block, `× ${grouped(count)}`);
  });
  const extent = ending.kind === "stopped" ? `the first ${grouped(end.step)} instructions of the run` : "the whole run";
  return `How often each block ran, in ${extent}.`;
}
