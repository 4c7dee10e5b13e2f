// The panels beside a run: its variables, call stack, heap and output. Each entry leads to the step that made it.

/** How many frames, regions and cells of a region are listed at most. */
const MOST_LISTED = 200;

/** @typedef {(step: number) => void} Jump */

/**
 * @param {string} title
 * @param {HTMLElement} body
 */
const panel = (title, body) => element("section", "panel", element("h3", "", title), body);

/**
 * @param {HTMLElement[]} entries
 * @param {number} total
 * @param {string} ifNone
 */
function orElse(entries, total, ifNone) {
  const rest = total > entries.length ? `and ${grouped(total - entries.length)} more` : total === 0 && ifNone;
  return [...entries, rest && element("p", "quiet", rest)];
}

/**
 * @param {string} name
 * @param {Held} held
 * @param {boolean} isFresh
 * @param {Jump} jump
 */
function heldButton(name, { value, step }, isFresh, jump) {
  const parts = [element("code", "name", name), element("code", "value", textOf(value))];
  const made = button(isFresh ? "held fresh" : "held", () => jump(Math.max(step, 0)), ...parts);
  return withAttributes(made, { title: `Go to the instruction that last assigned ${name}` });
}

/**
 * @param {Frame | undefined} frame
 * @param {Jump} jump
 */
function variableEntries(frame, jump) {
  const variables = [...(frame?.variables ?? [])];
  const latest = variables.reduce((most, [, held]) => Math.max(most, held.step), 0);
  const entries = variables.map(([name, held]) => heldButton(textOf(name), held, held.step === latest, jump));
  return orElse(entries, entries.length, "None is assigned.");
}

/**
 * @param {number} program
 * @param {Frame[]} frames
 * @param {Jump} jump
 */
function stackEntries(program, frames, jump) {
  const entries = frames.slice(-MOST_LISTED).reverse().map(({ fn, calledAt, variables }) => {
    const view = functionOf(program, fn);
    const values = new Map([...variables].map(([name, { value }]) => [textOf(name), textOf(value)]));
    const parameters = variablesIn(view.signature).map((name) => `${name}=${values.get(name) ?? "?"}`).join(", ");
    const parts = [element("code", "function", nameOf(view)), element("code", "quiet", `(${parameters})`)];
    const title = `Go to the call of ${nameOf(view)}(${parameters})`;
    return withAttributes(button("frame", () => jump(Math.max(calledAt, 0)), ...parts), { title });
  });
  return orElse(entries, frames.length, "Not recorded.");
}

/**
 * @param {State["heap"]} heap
 * @param {number} now
 * @param {Jump} jump
 */
function heapEntries(heap, now, jump) {
  const entries = [...heap].slice(-MOST_LISTED).map(([number, { size, step, cells }]) => {
    const words = `${textOf(size)} ${textOf(size) === "1" ? "cell" : "cells"}, ${grouped(cells.size)} stored`;
    const title = button("frame", () => jump(step), element("code", "name", `#${number} `), element("span", "quiet", words));
    // Of a large region, it is the latest stores that matter.
    const latest = [...cells].sort(([, a], [, b]) => b.step - a.step).slice(0, MOST_LISTED).sort(([a], [b]) => a - b);
    const stored = latest.map(([offset, held]) => heldButton(`[${offset}]`, held, held.step === now - 1, jump));
    return element("div", "region", title, fill(element("div", "cells"), orElse(stored, cells.size, "")));
  });
  return orElse(entries, heap.size, "Nothing is allocated.");
}

/** The output of a run. What is still to come is there too, set apart, so that one can go forward to it. */
class OutputPanel {
  element = element("div", "output");

  /**
   * @param {Recording} run
   * @param {boolean} isPartial
   * @param {Jump} jump
   */
  constructor(run, isPartial, jump) {
    this.lines = outputLines(run.printed).map((pieces) => {
      const spans = pieces.map(([step, text]) => ({ step, span: element("span", "", text) }));
      const line = fill(button("printed", () => jump(pieces[0][0])), spans.map(({ span }) => span));
      return { spans, line: withAttributes(line, { title: "Go to the instruction that printed this line" }) };
    });
    this.divider = element("p", "divider", "still to come");
    const isSilent = this.lines.length === 0;
    const remark = isPartial ? "Output after the recorded steps is not shown." : isSilent && "Nothing is printed.";
    fill(this.element, [...this.lines.map(({ line }) => line), remark && element("p", "quiet", remark)]);
  }

  /** @param {number} now */
  show(now) {
    for (const { step, span } of this.lines.flatMap((line) => line.spans)) span.classList.toggle("future", step >= now);
    const next = this.lines.find(({ spans }) => spans[0].step >= now)?.line;
    if (next) next.before(this.divider);
    else this.divider.remove();
    scrollWithin(this.element, next ? this.divider : this.element.lastElementChild);
  }
}
