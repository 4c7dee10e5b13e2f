// A function's control-flow graph, at the places that Rust worked out. The blocks are ordinary elements over an SVG of
// the edges. Panning is the browser's own scrolling, so it works by wheel, touch and keyboard alike.

const ZOOM_STEP = 1.25;
const SMALLEST_SCALE = 0.03;
const LARGEST_SCALE = 2.5;

/** A graph opens no smaller than this, even if it then does not fit. */
const READABLE_SCALE = 0.7;

/** A pointer that moves further than this, in pixels, is dragging and not clicking. */
const DRAG_DISTANCE = 4;

class GraphPane {
  /** @type {HTMLElement[]} */
  nodes = [];
  /** @type {Element[]} */
  edges = [];
  /** @type {(HTMLElement | undefined)[]} By line of the function. Labels have none. */
  lines = [];
  #scale = 0;
  #canvas = element("div", "canvas");
  #sheet = element("div", "sheet", this.#canvas);
  #viewport = element("div", "viewport", this.#sheet);

  /** @param {FunctionView} fn */
  constructor(fn) {
    this.drawing = fn.drawing;
    this.element = element("div", "graph");
    if (!fn.drawing) {
      this.element.append(element("p", "empty", fn.note));
      return;
    }
    this.nodes = fn.drawing.nodes.map((place, block) => this.#node(fn, block, place));
    fill(this.#canvas, [this.#edges(fn, fn.drawing), ...this.nodes]);
    withAttributes(this.#viewport, { tabindex: 0, role: "group", "aria-label": `The graph of ${nameOf(fn)}` });
    const controls = element(
      "div",
      "zoom segmented",
      titled("Zoom out", button("", () => this.#zoomTo(this.#scale / ZOOM_STEP), "−")),
      titled("Show the whole graph", button("", () => this.#fit(), "Fit")),
      titled("Zoom in", button("", () => this.#zoomTo(this.#scale * ZOOM_STEP), "+")),
    );
    this.element.append(this.#viewport, controls);
    this.#listen();
  }

  /**
   * Pans to something in the graph, or just makes it ready. Call this only while it is on screen.
   * @param {Element} [target]
   */
  show(target) {
    if (!this.drawing || !this.#viewport.clientWidth) return;
    if (this.#scale === 0) {
      const whole = Math.min(1, ...this.#scalesThatFit());
      this.#zoomTo(whole >= READABLE_SCALE ? whole : Math.max(READABLE_SCALE, Math.min(1, this.#scalesThatFit()[0])));
      this.#viewport.scrollTo(0, 0);
      scrollWithin(this.#viewport, this.nodes[0]);
    }
    scrollWithin(this.#viewport, target);
  }

  /**
   * @param {FunctionView} fn
   * @param {number} block
   * @param {number[]} place
   */
  #node(fn, block, [left, top, width, height]) {
    const isUnreachable = fn.unreachable.includes(block);
    const heading = element("div", "heading", element("span", "name", labelOf(fn, block)));
    if (isUnreachable) heading.append(element("span", "badge", "unreachable"));
    const node = element("div", isUnreachable ? "node unreachable" : "node", heading);
    for (const line of linesOf(fn, block).filter((line) => !isLabel(fn.lines[line]))) {
      this.lines[line] = node.appendChild(withAttributes(lineElement(fn, line), { title: textOf(fn.lines[line]) }));
    }
    Object.assign(node.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` });
    return withAttributes(node, { "data-block": block });
  }

  /**
   * @param {FunctionView} fn
   * @param {Drawing} drawing
   */
  #edges(fn, { width, height, routes }) {
    this.edges = routes.map(([x, y, path], index) => {
      const [, , condition, isBack] = fn.edges[index];
      const edge = svgElement("g", { class: isBack ? "edge back" : "edge" });
      const rises = textOf(path).startsWith("v-");
      const letter = condition !== null && svgElement("text", { x: x + 4, y: rises ? y - 4 : y + 12 });
      const line = svgElement("path", { d: `M${x} ${y}${textOf(path)}` });
      return fill(edge, [line, letter && fill(letter, [condition ? "T" : "F"])]);
    });
    return fill(svgElement("svg", { width, height }), this.edges);
  }

  /** For the width, and for the height. */
  #scalesThatFit() {
    const { width = 1, height = 1 } = this.drawing ?? {};
    return [(this.#viewport.clientWidth - 1) / width, (this.#viewport.clientHeight - 1) / height];
  }

  #fit() {
    this.#zoomTo(Math.min(1, ...this.#scalesThatFit()));
  }

  /**
   * @param {number} wanted
   * @param {{clientX: number, clientY: number}} [pointer] What stays still, if not the middle.
   */
  #zoomTo(wanted, pointer) {
    if (!this.drawing) return;
    const scale = Math.max(SMALLEST_SCALE, Math.min(wanted, LARGEST_SCALE));
    const [frame, before] = [this.#viewport.getBoundingClientRect(), this.#sheet.getBoundingClientRect()];
    const [x, y] = [pointer?.clientX ?? frame.x + frame.width / 2, pointer?.clientY ?? frame.y + frame.height / 2];
    this.#sheet.style.width = `${this.drawing.width * scale}px`;
    this.#sheet.style.height = `${this.drawing.height * scale}px`;
    this.#canvas.style.transform = `scale(${scale})`;
    const [after, growth] = [this.#sheet.getBoundingClientRect(), scale / (this.#scale || scale)];
    this.#viewport.scrollBy(after.x + (x - before.x) * growth - x, after.y + (y - before.y) * growth - y);
    this.#scale = scale;
  }

  #listen() {
    const viewport = this.#viewport;
    // A pinch on a trackpad arrives as the wheel with Ctrl.
    viewport.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.#zoomTo(this.#scale * ZOOM_STEP ** Math.max(-1, Math.min(-event.deltaY / 30, 1)), event);
    }, { passive: false });
    this.element.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey) return;
      if (event.key === "+" || event.key === "=") this.#zoomTo(this.#scale * ZOOM_STEP);
      if (event.key === "-") this.#zoomTo(this.#scale / ZOOM_STEP);
      if (event.key === "0") this.#fit();
    });

    /** @type {{x: number, y: number, left: number, top: number} | null} */
    let grip = null;
    viewport.addEventListener("pointerdown", ({ pointerType, clientX, clientY, offsetX, offsetY, target }) => {
      const isOnScrollbar = target === viewport && (offsetX > viewport.clientWidth || offsetY > viewport.clientHeight);
      const start = { x: clientX, y: clientY, left: viewport.scrollLeft, top: viewport.scrollTop };
      grip = pointerType === "mouse" && !isOnScrollbar ? start : null;
    });
    viewport.addEventListener("pointermove", (event) => {
      if (!grip || event.buttons !== 1) return;
      const [across, down] = [event.clientX - grip.x, event.clientY - grip.y];
      // Once the pointer is captured, the click at the end of the drag goes to the viewport and picks nothing.
      if (Math.hypot(across, down) > DRAG_DISTANCE) viewport.setPointerCapture(event.pointerId);
      viewport.scrollTo(grip.left - across, grip.top - down);
    });
  }
}
