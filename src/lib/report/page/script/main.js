// Puts the three views together, and opens the one that has the most to say.

function start() {
  const [main, tabs] = [document.getElementById("main"), document.getElementById("views")];
  if (!main || !tabs) return;
  const run = new RunView();
  const passes = new PassesView((index, step) => {
    choose(2);
    run.open(index, step);
    buttons[2].focus();
  });
  /** @type {View[]} */
  const views = [new ProgramView(), passes, run];
  const hasFailure = [false, DATA.steps.some((step) => gradeOf(step) === "wrong"), DATA.runs[0].ending.kind === "failed"];
  const buttons = ["Program", "Passes", "Run"].map((name, index) =>
    button("", () => choose(index), name, hasFailure[index] && gradeSign("wrong")),
  );
  let chosen = 0;

  /** @param {number} index */
  function choose(index) {
    chosen = index;
    press(buttons, index);
    views.forEach((view, each) => (view.element.hidden = each !== index));
    views[index].shown();
  }

  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (["1", "2", "3"].includes(event.key)) choose(Number(event.key) - 1);
    else if (views[chosen].pressed?.(event)) event.preventDefault();
  });
  fill(tabs, buttons);
  fill(main, views.map((view) => view.element));
  choose(DATA.steps.length > 0 ? 1 : 0);
}

start();
