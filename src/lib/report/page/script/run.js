// The Run view: a recorded run, one step at a time. The marked instruction is the one that is about to run.
//
// The steps of a run of N instructions are 0 to N, where N is its end. If only part of it was recorded, the step after
// the last recorded one stands for the end.

/** @implements {View} */
class RunView {
  #run = DATA.runs[0];
  #now = 0;
  /** @type {number[]} */
  #depths = [];
  /** @type {Map<FunctionView, Listing>} */
  #listings = new Map();
  /** @type {Listing | undefined} */
  #listing;
  /** @type {OutputPanel | undefined} */
  #output;
  #slider = titled("Step", withAttributes(element("input", ""), { type: "range", min: 0 }));
  #position = element("output", "position");
  #status = withAttributes(element("p", "status"), { "aria-live": "polite" });
  #panes = element("div", "panes");
  #variables = element("div", "variables");
  #stack = element("div", "stack");
  #heap = element("div", "heap");
  #runButtons = DATA.runs.map((run, index) => button("", () => this.open(index, 0), RunView.#titleOf(run)));
  #runChoice = DATA.runs.length > 1 && element("div", "toolbar", fill(element("div", "segmented"), this.#runButtons));
  element = element("section", "run");

  constructor() {
    this.#slider.addEventListener("input", () => this.#go(this.#slider.valueAsNumber));
    this.#panes.addEventListener("click", ({ target }) => {
      if (target instanceof Element && target.matches(".variable")) this.#goToAssignment(target.textContent);
    });
  }

  /** @param {Recording} run */
  static #titleOf({ program, args }) {
    const maker = program === 0 ? undefined : DATA.steps.find((step) => step.change?.programs[1] === program);
    return `${maker ? `After ${maker.name}` : "The input"}${args.length ? ` on ${args.join(" ")}` : ""}`;
  }

  shown() {
    if (!this.element.hasChildNodes()) this.open(0, 0);
  }

  /**
   * @param {number} index Which run.
   * @param {number} step
   */
  open(index, step) {
    const run = (this.#run = DATA.runs[index]);
    const hadFocus = this.element.contains(document.activeElement);
    press(this.#runButtons, index);
    if (run.ending.kind === "refused") {
      const advice = run.ending.message.includes("argument") && " Arguments come from --args, or an “# ARGS:” line.";
      fill(this.element, [this.#runChoice, element("p", "empty", `The program cannot be run: ${run.ending.message}.`, advice)]);
      return;
    }
    this.#depths = depthsOf(run.log);
    this.#slider.max = String(this.#last);
    this.#output = new OutputPanel(run, this.#isPartial, (it) => this.#go(it));
    const hasHeap = run.log.some((entry) => typeof entry === "object" && "alloc" in entry);
    const panels = [panel("Variables", this.#variables), panel("Call stack", this.#stack)];
    const state = element("div", "state", ...panels, hasHeap && panel("Heap", this.#heap), panel("Output", this.#output.element));
    fill(this.element, [this.#runChoice, this.#controls(), this.#status, element("div", "debugger", this.#panes, state)]);
    if (hadFocus) this.#runButtons[index].focus();
    // The last recorded step is the best way to a later moment, unless that is a real end.
    const isEnd = step >= run.end.step && run.ending.kind !== "stopped";
    this.#go(isEnd ? step : Math.min(step, this.#last - 1));
  }

  /** @param {KeyboardEvent} event */
  pressed({ key, shiftKey }) {
    if (this.#run.ending.kind === "refused") return false;
    if (key === "ArrowRight") this.#go(shiftKey ? this.#over(1) : this.#now + 1);
    else if (key === "ArrowLeft") this.#go(shiftKey ? this.#over(-1) : this.#now - 1);
    else if (key === "Home") this.#go(0);
    else if (key === "End") this.#go(this.#last);
    else return false;
    return true;
  }

  get #last() {
    return this.#depths.length;
  }

  get #isPartial() {
    return this.#last < this.#run.end.step;
  }

  #controls() {
    const hasFailed = this.#run.ending.kind === "failed";
    const steppers = element(
      "div",
      "segmented",
      titled("To the start (Home)", button("", () => this.#go(0), "Start")),
      titled("Step back (←)", button("", () => this.#go(this.#now - 1), "← Back")),
      titled("Step forward (→)", button("", () => this.#go(this.#now + 1), "Step →")),
      titled("Step over a call (Shift →)", button("", () => this.#go(this.#over(1)), "Over")),
      titled("To the end (End)", button("", () => this.#go(this.#last), "End")),
    );
    const toFailure = hasFailed && button("action", () => this.#go(this.#last), gradeSign("wrong"), "Go to the failure");
    return element("div", "toolbar controls", steppers, this.#slider, this.#position, toFailure);
  }

  /**
   * The nearest step that is not inside a call from the present frame.
   * @param {1 | -1} direction
   */
  #over(direction) {
    const depth = this.#depths[Math.min(this.#now, this.#last - 1)];
    let step = this.#now + direction;
    while (this.#depths[step] > depth) step += direction;
    return step;
  }

  /** @param {string | null} name */
  #goToAssignment(name) {
    const variables = stateAt(this.#run.log, this.#now).frames.at(-1)?.variables ?? [];
    const held = [...variables].find(([variable]) => textOf(variable) === name)?.[1];
    if (held) this.#go(held.step);
  }

  /** @param {number} step */
  #go(step) {
    const now = (this.#now = Math.max(0, Math.min(step, this.#last)));
    const { program, log, end, ending } = this.#run;
    const isAtEnd = now === this.#last;
    const isUnrecorded = isAtEnd && this.#isPartial;
    const { frames, heap } = stateAt(isUnrecorded ? [] : log, now);
    const frame = frames.at(-1);
    this.#slider.value = String(now);
    this.#position.value = `${grouped(isAtEnd ? end.step : now)} of ${grouped(this.#isPartial ? this.#last : end.step)}`;
    if (isUnrecorded) this.#position.value = "the end";
    this.#describe(isAtEnd);

    const main = stateAt(log, 0).frames[0]?.fn ?? 0;
    const endOfMain = [main, functionOf(program, main).lines.length];
    const [fn, line] = frame && !isAtEnd ? [frame.fn, frame.line] : (end.site ?? endOfMain);
    this.#mark(functionOf(program, fn), line, isAtEnd && ending.kind === "failed");

    /** @type {Jump} */
    const jump = (it) => {
      this.#go(it);
      this.#slider.focus({ preventScroll: true });
    };
    const unrecorded = () => isUnrecorded && [element("p", "quiet", "Not recorded.")];
    fill(this.#variables, unrecorded() || variableEntries(frame, jump));
    fill(this.#stack, stackEntries(program, frames, jump));
    fill(this.#heap, unrecorded() || heapEntries(heap, now, jump));
    scrollWithin(this.#variables, this.#variables.querySelector(".fresh"));
    scrollWithin(this.#heap, this.#heap.querySelector(".fresh"));
    this.#output?.show(now);
  }

  /**
   * @param {FunctionView} fn
   * @param {number} line
   * @param {boolean} hasFailed
   */
  #mark(fn, line, hasFailed) {
    const listing = this.#listings.get(fn) ?? new Listing(fn);
    this.#listings.set(fn, listing);
    if (listing !== this.#listing) fill(this.#panes, [listing.text, listing.graph.element]);
    this.#listing = listing;
    listing.marks.clear();
    listing.markLine(line, hasFailed ? "flagged" : "current");
    if (line < fn.lines.length) listing.markBlock(blockAt(fn, line), "picked");
    if (hasFailed) listing.marks.insert(listing.lines[line], "beforeend", element("span", "flag", "fails"));
    listing.showLine(line);
  }

  /** @param {boolean} isAtEnd */
  #describe(isAtEnd) {
    const { ending, end, args, isWatchedToEnd } = this.#run;
    const length = counted(end.step, "instruction");
    const outcome =
      ending.kind === "exited" ? `ends after ${length}${ending.status ? `, with status ${ending.status}` : ""}`
      : ending.kind === "stopped" ? `was stopped after ${length}, while still going`
      : `fails after ${isWatchedToEnd ? "" : "more than "}${length}: ${ending.message}`;
    const bound = this.#isPartial ? ` Only the first ${grouped(this.#last)} are recorded; --record sets how many.` : "";
    const words = `The run${args.length ? ` on ${args.join(" ")}` : ""} ${outcome}.${bound}`;
    if (this.#status.textContent !== words) this.#status.textContent = words;
    this.#status.classList.toggle("wrong", isAtEnd && ending.kind === "failed");
  }
}
