// The Program view: the input's functions as text and graph, linked, under a choice of overlays.

/** @implements {View} */
class ProgramView {
  #index = 0;
  #overlay = 0;
  /** @type {number | null} */
  #block = null;
  /** @type {string | null} */
  #variable = null;
  #functions = DATA.programs[0].map((number) => DATA.functions[number]);
  #functionButtons = this.#functions.map((fn, index) => {
    const size = fn.lines.filter((line) => !isLabel(line)).length;
    const figure = withAttributes(element("span", "figure", grouped(size)), { title: counted(size, "instruction") });
    return button("item", () => this.#open(index), element("code", "name", nameOf(fn)), figure);
  });
  #overlayButtons = OVERLAYS.map(([name], overlay) => button("", () => this.#choose(overlay), name));
  #main = Math.max(0, this.#functions.findIndex((fn) => nameOf(fn) === "@main"));
  #list = fill(element("nav", "list"), [
    element("h2", "", "Functions"),
    this.#functionButtons[this.#main],
    ...this.#functionButtons.toSpliced(this.#main, 1),
  ]);
  #panes = element("div", "panes");
  #facts = withAttributes(element("div", "facts"), { "aria-live": "polite" });
  /** @type {Listing | null} */
  #listing = null;

  constructor() {
    const toolbar = element("div", "toolbar", fill(element("div", "segmented"), this.#overlayButtons));
    const content = element("div", "content", toolbar, this.#panes, this.#facts);
    this.element = element("section", "program", this.#list, content);
    this.#panes.addEventListener("click", ({ target }) => target instanceof Element && this.#clicked(target));
    if (this.#functions.length === 0) fill(this.element, [element("p", "empty", "The program has no functions.")]);
  }

  shown() {
    if (!this.#listing && this.#functions.length > 0) this.#open(this.#main);
  }

  /** @param {KeyboardEvent} event */
  pressed({ key, target }) {
    const fn = this.#listing?.fn;
    if (key === "Escape") {
      this.#pick(null, null);
    } else if (target !== this.#listing?.text || !fn?.blocks.length) {
      return false;
    } else if (key === "ArrowDown" || key === "ArrowUp") {
      const next = this.#block === null ? 0 : this.#block + (key === "ArrowDown" ? 1 : -1);
      this.#pick(Math.max(0, Math.min(next, fn.blocks.length - 1)), this.#variable);
    } else if (key === "ArrowRight" || key === "ArrowLeft") {
      const names = [...new Set(linesOf(fn, this.#block ?? 0).flatMap((line) => variablesIn(fn.lines[line])))];
      const now = names.indexOf(this.#variable ?? "");
      const next = key === "ArrowRight" ? (now + 1) % names.length : Math.max(now, 0) - 1;
      this.#pick(this.#block ?? 0, names.at(next) ?? null);
    } else {
      return false;
    }
    return true;
  }

  /** @param {number} index */
  #open(index) {
    this.#index = index;
    this.#listing = new Listing(this.#functions[index]);
    fill(this.#panes, [this.#listing.text, this.#listing.graph.element]);
    press(this.#functionButtons, index);
    scrollWithin(this.#list, this.#functionButtons[index]);
    this.#pick(null, null);
    this.#listing.graph.show();
  }

  /** @param {number} overlay */
  #choose(overlay) {
    this.#overlay = overlay;
    this.#pick(this.#block, this.#variable);
  }

  /** @param {Element} target */
  #clicked(target) {
    const [fn, word] = [this.#listing?.fn, target.textContent];
    const number = target.closest("[data-block]")?.getAttribute("data-block");
    const block = number && fn?.blocks.length ? Number(number) : null;
    const callee = target.matches(".function") ? this.#functions.findIndex((it) => nameOf(it) === word) : -1;
    const named = fn && target.matches(".label") ? fn.blocks.findIndex((_, it) => labelOf(fn, it) === word) : -1;
    if (callee >= 0) {
      this.#open(callee);
    } else if (target.matches(".variable")) {
      this.#pick(block, word === this.#variable ? null : word, false);
      this.#showInOtherPane(target);
    } else if (named >= 0 && named !== block) {
      this.#pick(named, this.#variable);
    } else if (block !== null) {
      this.#pick(block, this.#variable, false);
      this.#showInOtherPane(target);
    }
  }

  /**
   * The pane that was clicked in stays where it is, under the pointer.
   * @param {Element} clicked
   */
  #showInOtherPane(clicked) {
    if (!this.#listing || this.#block === null) return;
    const { text, blocks, graph } = this.#listing;
    if (graph.element.contains(clicked)) scrollWithin(text, blocks[this.#block]);
    else graph.show(graph.nodes[this.#block]);
  }

  /**
   * @param {number | null} block
   * @param {string | null} variable
   */
  #pick(block, variable, scrolls = true) {
    [this.#block, this.#variable] = [block, variable];
    const listing = this.#listing;
    if (!listing) return;
    const hadFocus = this.#facts.contains(document.activeElement);
    press(this.#overlayButtons, this.#overlay);
    listing.marks.clear();
    this.#describe(listing, OVERLAYS[this.#overlay][1](this.#scene(listing)));
    if (variable !== null) listing.markVariable(variable);
    if (block !== null) {
      listing.markBlock(block, "picked");
      listing.marks.add(listing.graph.edges.filter((_, edge) => listing.fn.edges[edge].slice(0, 2).includes(block)), "lit");
      if (scrolls) listing.showBlock(block);
    }
    // The button that was pressed has just been replaced.
    if (hadFocus) listing.text.focus({ preventScroll: true });
  }

  /**
   * @param {Listing} listing
   * @returns {Scene}
   */
  #scene(listing) {
    const [block, variable] = [this.#block, this.#variable];
    return {
      listing,
      index: this.#index,
      block,
      variable,
      blockLinks: (blocks) => blocks.map((it) => button("chip", () => this.#pick(it, variable), labelOf(listing.fn, it))),
      variableLinks: (names) => names.map((name) => button("chip", () => this.#pick(block, name), name)),
    };
  }

  /**
   * @param {Listing} listing
   * @param {Fact[] | string} facts
   */
  #describe({ fn }, facts) {
    const picked = [this.#block === null ? null : labelOf(fn, this.#block), this.#variable].filter((it) => it !== null);
    const clear = button("plain", () => this.#pick(null, null), "Clear");
    /** @type {Fact[]} */
    const rows = picked.length ? [["Picked", element("code", "name", picked.join("  ")), clear]] : [];
    const terms = rows.concat(typeof facts === "string" ? [] : facts).flatMap(([term, ...values]) => [
      element("dt", "", term),
      fill(element("dd", ""), values.length ? values : [element("span", "quiet", "none")]),
    ]);
    fill(this.#facts, [fill(element("dl", ""), terms), typeof facts === "string" && element("p", "quiet", facts)]);
  }
}
