// What a pass did to one function: as two columns of text, or as two graphs.

/** How many unchanged lines stay in view on each side of a change. */
const CONTEXT_LINES = 4;

/** How many changed rows are in view at first. Tens of thousands would take the browser many seconds. */
const MOST_CHANGES = 1000;

const SIDES = /** @type {const} */ ([0, 1]);

/** By side: the word for it, and the class of a line that only it has. */
const SIDE_NAMES = ["Before", "After"];
const CHANGE_CLASSES = ["removed", "added"];

/** @typedef {{lines: Pair<number | null>, isChange: boolean}} Row A line of each side, or of one. */

/**
 * A line to point at, with the reason.
 * @typedef {{side: 0 | 1, line: number, words: string}} Flag
 */

/**
 * @param {Diff} diff
 * @returns {Row[]}
 */
function rowsOf({ hunks }) {
  let [before, after] = [0, 0];
  return hunks.flatMap(([same, gone, come]) => [
    ...range(0, same).map(() => /** @type {Row} */ ({ lines: [before++, after++], isChange: false })),
    ...range(0, Math.max(gone, come)).map(
      (row) => /** @type {Row} */ ({ lines: [row < gone ? before++ : null, row < come ? after++ : null], isChange: true }),
    ),
  ]);
}

/** @param {Diff} diff */
const versionsOf = (diff) => diff.functions.map((number) => (number === null ? null : DATA.functions[number]));

class DiffText {
  /** @type {HTMLElement | undefined} The first flagged line, or else the first changed one. */
  #focus;

  /**
   * @param {Diff} diff
   * @param {Flag[]} flags
   */
  constructor(diff, flags) {
    this.versions = versionsOf(diff);
    this.flags = flags;
    // The closing braces are a row too, so that a function's end can be flagged.
    const ends = /** @type {Pair<number | null>} */ (this.versions.map((fn) => fn && fn.lines.length));
    const rows = [...rowsOf(diff), { lines: ends, isChange: ends.includes(null) }];
    const changes = new Set(rows.filter((row) => row.isChange).slice(0, MOST_CHANGES));
    const matters = rows.map((row) => changes.has(row) || flags.some(({ side, line }) => row.lines[side] === line));
    const isShown = rows.map((_, row) => matters.slice(Math.max(0, row - CONTEXT_LINES), row + CONTEXT_LINES + 1).includes(true));

    const heading = element("div", "row heading", ...SIDE_NAMES.map((name) => element("div", "", name)));
    const signatures = this.versions.map((fn) => fn && fn.signature);
    const opening = this.#rowElement(signatures, signatures[0] !== signatures[1], [null, null]);
    opening.querySelectorAll("code").forEach((code) => code.append(element("span", "type", " {")));
    /** @type {HTMLElement[]} */
    const parts = [heading, opening];
    for (let start = 0, end = 0; start < rows.length; start = end) {
      while (end < rows.length && isShown[end] === isShown[start]) end++;
      const stretch = rows.slice(start, end);
      parts.push(isShown[start] || stretch.length < CONTEXT_LINES ? this.#stretch(stretch) : this.#fold(stretch));
    }
    this.element = withAttributes(fill(element("div", "diff"), parts), { tabindex: 0, role: "group", "aria-label": "Diff" });
    this.#focus = [".flagged", ".added, .removed"].map((it) => this.element.querySelector(it)).find((it) => it instanceof HTMLElement);
  }

  show() {
    scrollWithin(this.element, this.#focus);
  }

  /** @param {Row[]} rows */
  #stretch(rows) {
    const made = rows.map(({ lines, isChange }) => {
      const texts = SIDES.map((side) => (lines[side] === null ? null : this.versions[side]?.lines[lines[side]]));
      return this.#rowElement(texts, isChange, lines);
    });
    return fill(element("div", "stretch"), made);
  }

  /** @param {Row[]} rows */
  #fold(rows) {
    const open = () => {
      fold.replaceWith(this.#stretch(rows));
      this.element.focus({ preventScroll: true });
    };
    const kind = rows.some((row) => row.isChange) ? "more line" : "unchanged line";
    const fold = button("fold", open, `Show ${counted(rows.length, kind)}`);
    return fold;
  }

  /**
   * @param {(TextId | null | undefined)[]} texts `null` where a side has no line, and `undefined` for its closing brace.
   * @param {boolean} isChange
   * @param {Pair<number | null>} lines
   */
  #rowElement(texts, isChange, lines) {
    const words = texts.map((text) => (typeof text === "number" ? tokensOf(textOf(text)).map(([, word]) => word) : []));
    const differing = words.map((own, side) => own.filter((word) => !words[1 - side].includes(word)));
    // Stressing what differs helps only if the two lines are mostly alike.
    const isEdit = isChange && !texts.includes(null) && (words[0][0] === words[1][0] || differing[1].length <= 2);
    const cells = SIDES.map((side) => {
      const text = texts[side];
      if (text === null) return element("div", "absent");
      const isNew = isEdit ? (/** @type {string} */ word) => differing[side].includes(word) : undefined;
      const code = text === undefined ? element("code", "type", "}") : codeElement(text, isNew);
      const cell = element("div", `line ${isChange ? CHANGE_CLASSES[side] : "same"}`, code);
      for (const flag of this.flags.filter((it) => it.side === side && it.line === lines[side])) {
        cell.classList.add("flagged");
        cell.append(withAttributes(element("span", "flag", flag.words), { "data-side": SIDE_NAMES[side] }));
      }
      return cell;
    });
    return element("div", "row", ...cells);
  }
}

class DiffGraphs {
  /**
   * @param {Diff} diff
   * @param {Flag[]} flags
   */
  constructor(diff, flags) {
    const changes = rowsOf(diff).filter((row) => row.isChange);
    this.sides = versionsOf(diff).map((fn, side) => {
      if (!fn) return null;
      const graph = new GraphPane(fn);
      const changed = changes.map((row) => row.lines[side]).filter((line) => line !== null);
      const flagged = flags.filter((flag) => flag.side === side);
      /** @param {number} line A label stands for its block's heading. */
      const elementOf = (line) => graph.lines[line] ?? graph.nodes[blockAt(fn, line)]?.firstElementChild ?? undefined;
      changed.forEach((line) => elementOf(line)?.classList.add(CHANGE_CLASSES[side]));
      flagged.forEach(({ line }) => elementOf(line)?.classList.add("flagged"));
      // A node has no room for the words, so they go in the caption, and lead to their line.
      const pointers = flagged.map(({ line, words }) => button("flag", () => graph.show(elementOf(line)), words));
      return { graph, pointers, focus: elementOf(flagged[0]?.line ?? changed[0] ?? 0) };
    });
    const figures = this.sides.map((side, index) => {
      const absence = element("p", "empty", `The pass ${index === 0 ? "added" : "deleted"} this function.`);
      const caption = element("figcaption", "", SIDE_NAMES[index], ...(side?.pointers ?? []));
      return element("figure", "", caption, side?.graph.element ?? absence);
    });
    this.element = element("div", "graphs", ...figures);
  }

  show() {
    for (const side of this.sides) side?.graph.show(side.focus);
  }
}
