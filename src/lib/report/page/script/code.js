// Bril text on the page: coloured lines, and a function's whole text with its graph beside it.

/** @typedef {[kind: string, text: string]} Token The kind is a class of the style sheet, or empty. */

/** A name is bare or a JSON string, and may have a sigil. */
const NAME = String.raw`[@.]?(?:"(?:[^"\\]|\\.)*"|[^\s:;"(),]+)`;
const INSTRUCTION = new RegExp(`^(?:(${NAME})(: .*?)? = )?(${NAME})(.*);$`, "s");
const OPERAND = new RegExp(` (${NAME})`, "gs");
const PARAMETER = new RegExp(`(?<=\\(|, )(${NAME})(?=: )`, "s");
const FUNCTION_NAME = new RegExp(`^${NAME}`, "s");

/**
 * @param {string} line As Rust prints it: a label, an instruction or a function's signature.
 * @returns {Token[]}
 */
function tokensOf(line) {
  if (line.startsWith("@")) {
    const name = FUNCTION_NAME.exec(line)?.[0] ?? "";
    const pieces = line.slice(name.length).split(PARAMETER);
    return [["function", name], ...pieces.map((text, i) => /** @type {Token} */ ([i % 2 ? "variable" : "type", text]))];
  }
  const match = INSTRUCTION.exec(line);
  if (!match) return [["label", line.slice(0, -1)], ["type", line.slice(-1)]];
  const [, dest, type, op, rest] = match;
  /** @type {Token[]} */
  const tokens = dest ? [["variable", dest], ["type", `${type ?? ""} = `], ["op", op]] : [["op", op]];
  if (op === "const") {
    tokens.push(["literal", rest]);
  } else {
    for (const [, name] of rest.matchAll(OPERAND)) {
      tokens.push(["", " "], [name.startsWith("@") ? "function" : name.startsWith(".") ? "label" : "variable", name]);
    }
  }
  return [...tokens, ["type", ";"]];
}

/**
 * @param {TextId} line
 * @returns {string[]} The variables that it names, with the one that it assigns first.
 */
const variablesIn = (line) => tokensOf(textOf(line)).filter(([kind]) => kind === "variable").map(([, name]) => name);

/**
 * @param {TextId} line
 * @param {(token: string) => boolean} [isNew] Which tokens to stress.
 */
function codeElement(line, isNew) {
  const tokens = tokensOf(textOf(line)).map(([kind, text]) =>
    kind ? element("span", isNew?.(text) ? `${kind} new` : kind, text) : text,
  );
  return fill(element("code", isLabel(line) || textOf(line).startsWith("@") ? "" : "instruction"), tokens);
}

/**
 * @param {FunctionView} fn
 * @param {number} line
 */
const lineElement = (fn, line) =>
  withAttributes(element("div", "line", codeElement(fn.lines[line])), { "data-line": line });

/** Classes and remarks that are put on elements for a while, and all taken off together. */
class Marks {
  /** @type {(() => void)[]} */
  #undo = [];

  /**
   * @param {(Element | undefined)[]} targets
   * @param {string} className
   */
  add(targets, className) {
    for (const target of targets) {
      target?.classList.add(className);
      this.#undo.push(() => target?.classList.remove(className));
    }
  }

  /**
   * @param {Element | undefined} target
   * @param {InsertPosition} position
   * @param {Element} remark
   */
  insert(target, position, remark) {
    target?.insertAdjacentElement(position, remark);
    this.#undo.push(() => remark.remove());
  }

  clear() {
    for (const undo of this.#undo.splice(0)) undo();
  }
}

/** A function as text and as a graph. Whatever is marked is marked in both. */
class Listing {
  marks = new Marks();

  /** @param {FunctionView} fn */
  constructor(fn) {
    this.fn = fn;
    this.graph = new GraphPane(fn);
    this.lines = fn.lines.map((_, line) => lineElement(fn, line));
    this.blocks = range(0, Math.max(1, fn.blocks.length)).map((block) => {
      const lines = linesOf(fn, block);
      const isUnnamed = fn.blocks.length > 0 && !(lines.length > 0 && isLabel(fn.lines[lines[0]]));
      const madeUpLabel = isUnnamed && element("div", "line made-up", element("code", "", labelOf(fn, block)));
      const made = element("div", fn.unreachable.includes(block) ? "block unreachable" : "block");
      return withAttributes(fill(made, [madeUpLabel, ...lines.map((line) => this.lines[line])]), { "data-block": block });
    });
    this.signature = element("div", "line", codeElement(fn.signature), element("code", "type", " {"));
    const end = element("div", "line", element("code", "type", "}"));
    this.lines.push(end);
    this.text = withAttributes(fill(element("div", "text"), [this.signature, ...this.blocks, end]), {
      tabindex: 0,
      role: "group",
      "aria-label": `The text of ${nameOf(fn)}`,
    });
  }

  /**
   * @param {number} line
   * @param {string} className
   */
  markLine(line, className) {
    this.marks.add([this.lines[line], this.graph.lines[line]], className);
  }

  /**
   * @param {number} block
   * @param {string} className
   */
  markBlock(block, className) {
    this.marks.add([this.blocks[block], this.graph.nodes[block]], className);
  }

  /**
   * Writes a few words beside the block's label.
   * @param {number} block
   * @param {string} words
   */
  badge(block, words) {
    for (const target of [this.blocks[block], this.graph.nodes[block]]) {
      this.marks.insert(target?.firstElementChild ?? undefined, "beforeend", element("span", "badge", words));
    }
  }

  /**
   * Writes a few words at the end of a line of the text.
   * @param {Element} line
   * @param {string} words
   */
  remark(line, words) {
    this.marks.insert(line, "beforeend", element("span", "remark", words));
  }

  /** @param {string} name */
  markVariable(name) {
    const all = [this.text, this.graph.element].flatMap((pane) => [...pane.querySelectorAll(".variable")]);
    this.marks.add(all.filter((each) => each.textContent === name), "picked");
  }

  /** @param {number} line */
  showLine(line) {
    scrollWithin(this.text, this.lines[line]?.firstElementChild);
    this.graph.show(this.graph.lines[line] ?? this.graph.nodes[blockAt(this.fn, line)]);
  }

  /** @param {number} block */
  showBlock(block) {
    scrollWithin(this.text, this.blocks[block]);
    this.graph.show(this.graph.nodes[block]);
  }
}
