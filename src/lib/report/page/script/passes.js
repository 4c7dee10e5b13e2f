// The Passes view: a list of the steps, and for the chosen one its verdicts and what it changed.

/** A sign for each grade, so that colour is not the only one. */
const GRADE_SIGNS = { right: "✓", wrong: "✗", unknown: "?" };

/**
 * A wrong step is one that either verdict finds wrong. A right one has been proved, or at least tested.
 * @param {StepView} step
 * @returns {Verdict["grade"]}
 */
function gradeOf({ broken, change }) {
  const grades = [broken, change?.test, change?.proof].map((verdict) => verdict?.grade);
  return grades.includes("wrong") ? "wrong" : grades.includes("right") ? "right" : "unknown";
}

/** @param {Verdict["grade"]} grade */
const gradeSign = (grade) => withAttributes(element("span", `sign ${grade}`, GRADE_SIGNS[grade]), { title: grade });

/** @param {number} change */
const signed = (change) => (change === 0 ? "±0" : `${change > 0 ? "+" : "−"}${grouped(Math.abs(change))}`);

/**
 * @param {string} title
 * @param {Child[]} value
 */
const card = (title, ...value) => element("div", "card", element("h3", "", title), element("p", "", ...value));

/**
 * @param {string} title
 * @param {Pair<number | null>} counts
 */
function countCard(title, [before, after]) {
  const [from, to] = [before, after].map((count) => (count === null ? "?" : grouped(count)));
  if (before === null && after === null) return card(title, element("span", "quiet", "not known"));
  const made = card(title, `${from} → ${to}`);
  if (before !== null && after !== null) made.firstElementChild?.append(element("span", "", signed(after - before)));
  return made;
}

/**
 * @param {string} title
 * @param {string} text
 * @param {boolean} isOpen
 */
function report(title, text, isOpen) {
  if (!text.trim()) return null;
  const body = withAttributes(element("pre", "", text.trimEnd()), { tabindex: 0 });
  return Object.assign(element("details", "report", element("summary", "", title), body), { open: isOpen });
}

/**
 * Whether a moment is only where a run that would not end was stopped.
 * @param {number} run
 * @param {Moment} moment
 */
const isCutShort = (run, { step }) => DATA.runs[run].ending.kind === "stopped" && step === DATA.runs[run].end.step;

/**
 * Why the runs of a failing step cannot be stepped through from where they part, if they cannot.
 * @param {ChangeView} change
 */
function partingNote({ test, proof, parting }) {
  if (!parting) {
    const limits = "Where two runs part is shown only for the first three failing steps, and not very late in a run.";
    return test.grade === "wrong" || proof.grade === "wrong" ? limits : "";
  }
  const missed = parting.filter(([run, moment]) => {
    const recorded = recordedSteps(DATA.runs[run]);
    return moment.step >= recorded && recorded < DATA.runs[run].end.step && !isCutShort(run, moment);
  });
  if (missed.length === 0) return "";
  const step = Math.max(...missed.map(([, moment]) => moment.step));
  return `They part after ${counted(step, "instruction")}, beyond the recorded steps.`;
}

/**
 * The lines that the verdicts point at, each with its function.
 * @param {ChangeView} change
 * @returns {(Flag & {fn: number})[]}
 */
function flagsOf({ programs, unmatched, parting }) {
  return SIDES.flatMap((side) => {
    const parts = parting && isCutShort(...parting[side]) ? "still running here" : "the runs part here";
    /** @type {[Site | null | undefined, string][]} */
    const places = [[unmatched[side], "the proof stops here"], [parting?.[side][1].site, parts]];
    return places.flatMap(([site, words]) =>
      site ? [{ side, fn: DATA.programs[programs[side]][site[0]], line: site[1], words }] : [],
    );
  });
}

/**
 * The changed functions and those that are flagged, with the flagged first.
 * @param {ChangeView} change
 */
function diffsToShow(change) {
  const flags = flagsOf(change);
  /** @type {Diff[]} */
  const flagged = flags.map(({ side, fn }) => {
    const lineCount = DATA.functions[fn].lines.length;
    return change.diffs.find((diff) => diff.functions[side] === fn) ?? { functions: [fn, fn], hunks: [[lineCount, 0, 0]] };
  });
  const distinct = new Map([...flagged, ...change.diffs].map((diff) => [String(diff.functions), diff]));
  return [...distinct.values()].map((diff) => ({ diff, flags: flags.filter((it) => diff.functions[it.side] === it.fn) }));
}

/** @implements {View} */
class PassesView {
  #step = -1;
  #showsGraphs = false;
  /** @type {string | undefined} The function that the user last chose, which later steps open at if they change it. */
  #preferred;
  #buttons = DATA.steps.map((step, index) => {
    const { name, broken, change } = step;
    const figure = broken?.headline ?? (change && signed(change.size[1] - change.size[0]));
    const sign = broken || change ? gradeSign(gradeOf(step)) : element("span", "sign", "=");
    const label = withAttributes(element("code", "name", name), { title: name });
    return button("item", () => this.#open(index), sign, label, element("span", "figure", figure));
  });
  #list = element("nav", "list");
  #content = element("div", "content");

  /** @param {(run: number, step: number) => void} openRun */
  constructor(openRun) {
    this.openRun = openRun;
    this.element = element("section", "passes", this.#list, this.#content);
    if (DATA.steps.length === 0) {
      const advice = "No pass was given. Add --pass 'COMMAND' to see your own here, or --opt to see those of bril-opt.";
      fill(this.element, [element("p", "empty", advice)]);
    }
    const isIdle = DATA.steps.map((step) => !step.broken && !step.change);
    const idle = this.#buttons.filter((_, index) => isIdle[index]);
    const summary = element("summary", "", `${counted(idle.length, "pass", "passes")} changed nothing`);
    const folded = idle.length > 0 && fill(element("details", "idle"), [summary, ...idle]);
    fill(this.#list, [element("h2", "", "Passes"), ...this.#buttons.filter((_, index) => !isIdle[index]), folded]);
  }

  shown() {
    if (this.#step >= 0 || DATA.steps.length === 0) return;
    const failure = DATA.steps.findIndex((step) => gradeOf(step) === "wrong");
    this.#open(failure >= 0 ? failure : Math.max(0, DATA.steps.findIndex((step) => step.change)));
  }

  /** @param {KeyboardEvent} event */
  pressed({ key, target }) {
    const isPanning = target instanceof Element && target.matches(".viewport, pre");
    if (isPanning || (key !== "ArrowRight" && key !== "ArrowLeft")) return false;
    const busy = range(0, DATA.steps.length).filter((index) => DATA.steps[index].change || DATA.steps[index].broken);
    const next = key === "ArrowRight" ? busy.find((it) => it > this.#step) : busy.findLast((it) => it < this.#step);
    if (next !== undefined) {
      this.#open(next);
      this.#buttons[next].focus({ preventScroll: true });
    }
    return true;
  }

  /** @param {number} index */
  #open(index) {
    this.#step = index;
    press(this.#buttons, index);
    if (this.#buttons[index].checkVisibility()) scrollWithin(this.#list, this.#buttons[index]);
    const { name, summary, stderr, broken, change } = DATA.steps[index];
    const place = `${summary && `${summary} · `}step ${index + 1} of ${DATA.steps.length}`;
    const top = element("div", "summary", element("h2", "", element("code", "", name), element("span", "quiet", place)));
    const messages = report("The pass's standard error", stderr, false);
    fill(this.#content, [top]);
    if (change) {
      top.append(...[...this.#verdicts(change), messages].filter((it) => it !== null));
      this.#compare(change);
    } else if (broken) {
      const carriesOn = index + 1 < DATA.steps.length ? " The next pass was given what this one was." : "";
      top.append(element("div", "cards", card("Result", gradeSign(broken.grade), broken.headline)));
      top.append(element("pre", "broken", broken.detail), element("p", "quiet", `It wrote no program.${carriesOn}`));
    } else {
      top.append(element("p", "quiet", "This pass left the program as it was."), messages ?? "");
    }
  }

  /** @param {ChangeView} change */
  #verdicts(change) {
    const { size, executed, test, proof, parting } = change;
    const cards = [
      countCard("Instructions", size),
      countCard("Executed", executed),
      card("Testing", gradeSign(test.grade), test.headline),
      card("bril-prove", gradeSign(proof.grade), proof.headline),
    ];
    const replays = parting?.map(([run, moment], side) =>
      button("action", () => this.openRun(run, moment.step), `The run ${SIDE_NAMES[side].toLowerCase()} →`),
    );
    const note = partingNote(change);
    return [
      element("div", "cards", ...cards),
      report("What testing found", test.detail, test.grade === "wrong"),
      report("What bril-prove found", proof.detail, proof.grade === "wrong" && test.grade !== "wrong"),
      replays || note ? element("div", "actions", ...(replays ?? []), note && element("p", "quiet", note)) : null,
    ];
  }

  /** @param {ChangeView} change */
  #compare(change) {
    const diffs = diffsToShow(change);
    if (diffs.length === 0) {
      this.#content.append(element("p", "empty", "No function changed: only their order, or the imports."));
      return;
    }
    const names = diffs.map(({ diff }) => nameOf(DATA.functions[diff.functions[1] ?? diff.functions[0] ?? 0]));
    let chosen = diffs[0].flags.length > 0 ? 0 : Math.max(0, names.indexOf(this.#preferred ?? "@main"));
    const stage = element("div", "stage");
    const draw = () => {
      const shown = new (this.#showsGraphs ? DiffGraphs : DiffText)(diffs[chosen].diff, diffs[chosen].flags);
      press(functionButtons, chosen);
      press(formButtons, Number(this.#showsGraphs));
      fill(stage, [shown.element]);
      shown.show();
    };
    const functionButtons = names.map((name, index) =>
      button("", () => {
        [chosen, this.#preferred] = [index, name];
        draw();
      }, element("code", "", name)),
    );
    const formButtons = ["Diff", "Graphs"].map((name, index) =>
      button("", () => {
        this.#showsGraphs = index === 1;
        draw();
      }, name),
    );
    const groups = [formButtons, functionButtons].map((buttons) => fill(element("div", "segmented"), buttons));
    this.#content.append(element("div", "toolbar", ...groups), stage);
    draw();
    scrollWithin(groups[1], functionButtons[chosen]);
  }
}
