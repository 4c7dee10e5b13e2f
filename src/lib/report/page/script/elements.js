// Making elements. Strings always become text nodes, so nothing that a user wrote is ever read as markup.

/** @typedef {Node | string | null | false | undefined} Child What is neither a node nor a string is left out. */

/**
 * One of the page's three views.
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {() => void} shown Called once it is on screen, and so has a size.
 * @property {(event: KeyboardEvent) => boolean} [pressed] Says whether it had a use for the key.
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  return fill(made, children);
}

/**
 * Replaces what is in `parent`.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 */
function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) if (child) parent.append(child);
  return parent;
}

/**
 * @template {Element} Target
 * @param {Target} target
 * @param {Record<string, string | number | boolean>} attributes
 */
function withAttributes(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, String(value));
  return target;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
const svgElement = (tag, attributes) =>
  withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);

/**
 * @param {string} className
 * @param {() => void} act
 * @param {Child[]} children
 */
function button(className, act, ...children) {
  const made = element("button", className, ...children);
  made.addEventListener("click", act);
  return made;
}

/**
 * Gives a name to a control that shows only a symbol, or nothing.
 * @template {Element} Target
 * @param {string} title
 * @param {Target} control
 */
const titled = (title, control) => withAttributes(control, { title, "aria-label": title });

/**
 * Shows which one of a set of buttons is chosen.
 * @param {HTMLElement[]} buttons
 * @param {number} chosen
 */
function press(buttons, chosen) {
  buttons.forEach((each, index) => each.setAttribute("aria-pressed", String(index === chosen)));
}

/**
 * Scrolls `pane`, and not the page around it, if `target` is not well inside it.
 * @param {Element} pane
 * @param {Element | null | undefined} target
 */
function scrollWithin(pane, target) {
  if (!target) return;
  const [outer, inner] = [pane.getBoundingClientRect(), target.getBoundingClientRect()];
  /** @type {(start: number, size: number, room: number) => number} */
  const needed = (start, size, room) => {
    const margin = Math.min(32, Math.max(0, room - size) / 2);
    const isInside = start >= margin - 1 && start + size <= room - margin + 1;
    return isInside ? 0 : start - Math.max(0, room - size) / 2;
  };
  pane.scrollBy(
    needed(inner.left - outer.left, inner.width, pane.clientWidth),
    needed(inner.top - outer.top, inner.height, pane.clientHeight),
  );
}

/** @param {number} number */
const grouped = (number) => number.toLocaleString("en-US");

/**
 * @param {number} count
 * @param {string} one
 */
const counted = (count, one, many = `${one}s`) => `${grouped(count)} ${count === 1 ? one : many}`;
