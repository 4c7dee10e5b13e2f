// Drives each view of bril-view's page as a user would.

import assert from "node:assert/strict";
import { test } from "node:test";

import { visit } from "./session.js";

const SQUARES = `# ARGS: 3
@main(n: int) {
  one: int = const 1;
  two: int = add one one;
  i: int = const 0;
  cell: ptr<int> = alloc one;
.test:
  more: bool = lt i n;
  br more .body .done;
.body:
  square: int = call @square i;
  even: int = mul square two;
  store cell even;
  print i even;
  i: int = add i one;
  jmp .test;
.done:
  free cell;
}
@square(x: int): int {
  y: int = mul x x;
  ret y;
}`;

/** A pass that writes `to` for each opcode `from`. */
const replacing = (from, to) => ["--pass", `sed 's/"${from}"/"${to}"/'`];

const overlay = (name) => `.toolbar button:text-is("${name}")`;
const node = (label) => `.node:has(.name:text-is("${label}"))`;

test("a block or variable picked in one pane is picked in the other", () =>
  visit(SQUARES, [], async (user) => {
    await user.click(`${node(".body")} .heading`);
    await user.reads(".text .block.picked", /^\.body:square/);
    await user.sees(".facts .chip", ".test", ".test");
    await user.click('.text .variable:text-is("one")');
    await user.sees(".node.picked .name", ".entry");
    assert.equal(await user.find(".graph .variable.picked").count(), 5);
    await user.click('.text .function:text-is("@square")');
    await user.sees('.list [aria-pressed="true"] .name', "@square");
    await user.click('.item:has-text("@main")');
    await user.find(".text").focus();
    await user.press("ArrowDown", "ArrowDown", "ArrowRight", "ArrowRight");
    await user.sees(".facts dd .name", ".test  i");
    await user.press("Escape");
    await user.sees(".picked");
  }));

test("each overlay says in words what it shows", () =>
  visit(SQUARES, [], async (user) => {
    await user.click(`${node(".body")} .heading`);
    await user.click(overlay("Dominators"));
    await user.sees(".node .heading", ".entrydominator", ".testdom, frontier", ".body", ".done");
    await user.click(overlay("Loops"));
    await user.sees(".node .badge", "header 1", "depth 1");
    await user.click(overlay("Live variables"));
    await user.sees(".block.picked .comment", "# in: cell i n one two", "# out: cell i n one two");
    await user.click('.facts .chip:text-is("i")');
    await user.sees(".node .badge", "live out", "live in, out", "live in, out");
    await user.click(overlay("Reaching definitions"));
    await user.sees(".node .reaches", "i: int = const 0;", "i: int = add i one;");
    await user.click(overlay("Constants"));
    await user.sees(".remark", "always 2", "a multiple of 2");
    await user.click(overlay("Counts"));
    await user.sees(".node .badge", "× 1", "× 4", "× 3", "× 1");
  }));

test("the graph zooms, and pans by dragging", () =>
  visit(SQUARES, [], async (user) => {
    const place = () => user.find(node(".test")).boundingBox();
    const fitted = await place();
    await user.find(".viewport").focus();
    await user.press("+", "+", "+");
    const zoomed = await place();
    assert.ok(zoomed.width > 1.9 * fitted.width);
    const { x, y } = await user.find(".viewport").boundingBox();
    await user.page.mouse.move(x + 100, y + 200);
    await user.page.mouse.down();
    await user.page.mouse.move(x + 100, y + 150, { steps: 2 });
    await user.page.mouse.up();
    assert.equal(Math.round(zoomed.y - (await place()).y), 50);
    await user.sees(".picked");
    await user.press("0");
    assert.deepEqual(await place(), fitted);
  }));

test("the optimiser's steps are tested and proved, and the idle ones folded away", () =>
  visit(SQUARES, ["--opt"], async (user) => {
    await user.reads(".idle summary", /^\d+ passes changed nothing$/);
    assert.equal(await user.find(".idle .item").first().isVisible(), false);
    await user.sees(".list .sign.wrong");
    await user.click('.list > .item:has-text("sccp")');
    await user.reads(".cards", /Instructions.\d+ → \d+Executed.\d+ → \d+.*✓same result.*✓proved/);
    await user.reads(".diff .removed", /two: int = add one one;/);
    await user.reads(".diff .added", /two: int = const 2;/);
    await user.click('button:text-is("Graphs")');
    await user.reads("figure:last-child .node .added", /two: int = const 2;/);
    await user.press("ArrowRight");
    assert.notDeepEqual(await user.texts(".summary h2 code"), ["sccp"]);
  }));

test("a miscompile opens where the runs part, and both can be stepped through", () =>
  visit(SQUARES, ["--pass", "cat", ...replacing("lt", "le")], async (user) => {
    await user.reads(".summary", /step 2 of 2.*✗wrong output.*✗differs/s);
    await user.sees(".diff .new", "lt", "le");
    await user.reads(".diff .flagged", /print i even;.*the runs part here/);
    await user.click('button:text-is("Graphs")');
    await user.reads("figure:last-child figcaption", /the runs part here/);
    await user.sees(".actions p");
    await user.click('.action:has-text("run after")');
    await user.sees(".text .current", "print i even;");
    await user.reads(".variables", /even18/);
  }));

const COUNTER = `@main(n: int) { i: int = const 0; one: int = const 1;
  .loop: i: int = add i one; more: bool = lt i n; br more .loop .end; .end: print i; }`;

test("runs that part beyond --record are recorded to there", () =>
  visit(COUNTER, ["--args", "5000", ...replacing("lt", "le")], async (user) => {
    await user.sees(".actions p");
    await user.click('.action:has-text("run after")');
    await user.sees(".text .current", "print i;");
    await user.reads(".variables", /i5001/);
  }));

test("the page says when the runs part too late to be recorded", () =>
  visit(COUNTER, ["--args", "40000", "--record", "5", ...replacing("lt", "le")], async (user) => {
    await user.reads(".actions p", /part after [\d,]+ instructions, beyond the recorded steps/);
    await user.click('.action:has-text("run after")');
    await user.sees(".position", "4 of 5");
    await user.sees(".output", "Output after the recorded steps is not shown.");
  }));

test("a run that a pass made endless opens where it can be stepped through", () =>
  visit(
    "@main { go: bool = const false; .loop: br go .loop .done; .done: print go; }",
    ["--record", "5", "--pass", "sed s/false/true/"],
    async (user) => {
      await user.reads(".diff .flagged", /still running here/);
      await user.click('.action:has-text("run after")');
      await user.sees(".variables .held", "gotrue");
    },
  ));

test("most of a huge difference is folded away", () =>
  visit(`@main { x: int = const 0; ${"x: int = add x x;".repeat(1100)} }`, ["--pass", "sed s/add/mul/g"], async (user) => {
    await user.reads(".fold", /^Show \d+ more lines$/);
    await user.click(".fold");
    assert.equal(await user.find(".added").count(), 1100);
  }));

test("a miscompile that the program's own arguments hide is shown on others", () =>
  visit(SQUARES, ["--args", "0", ...replacing("mul", "add")], async (user) => {
    await user.reads(".cards", /✓same result.*✗differs/);
    await user.click('.action:has-text("run after")');
    await user.reads(".status", /^The run on [1-9]/);
  }));

test("a pass that crashes or hangs is shown as such, and the next still runs", () =>
  visit(
    SQUARES,
    ["--timeout", "3", "--pass", "echo KeyError >&2; exit 1", "--pass", "echo round 1 >&2; sleep 60", ...replacing("lt", "le")],
    async (user) => {
      await user.sees(".list > .item .figure", "crash", "timeout", "±0");
      await user.reads(".broken", /KeyError/);
      await user.press("ArrowRight");
      await user.reads(".broken", /round 1/);
      await user.press("ArrowRight");
      await user.reads(".diff .added", /le i n/);
      await user.press("1");
      assert.equal(await user.find(".node").count(), 4);
    },
  ));

test("a run steps both ways, and jumps to what printed or assigned", () =>
  visit(SQUARES, [], async (user) => {
    await user.press("3");
    await user.sees(".held", "n3");
    await user.find("input").fill("6");
    await user.sees(".current", "square: int = call @square i;", "square: int = call @square i;");
    await user.press("ArrowRight");
    await user.sees(".stack .function", "@square", "@main");
    await user.sees(".variables .held", "x0");
    await user.click('.frame:has-text("@square")');
    await user.sees(".text .current", "square: int = call @square i;");
    await user.press("Shift+ArrowRight");
    await user.sees(".node .current", "even: int = mul square two;");
    await user.click('.printed:has-text("2 8")');
    await user.sees(".text .current", "print i even;");
    await user.sees(".printed span:not(.future)", "0 0", "1 2");
    await user.sees(".cells .held", "[0]8");
    await user.click('.variables .held:has(.name:text-is("i"))');
    await user.sees(".text .current", "i: int = add i one;");
    await user.reads(".variables", /i1cell#1\[0\]/);
    await user.press("End");
    await user.press("ArrowLeft");
    await user.sees(".position", "36 of 37");
    await user.press("ArrowRight");
    await user.sees(".position", "37 of 37");
    await user.sees(".heap", "Nothing is allocated.");
  }));

test("a failure can be jumped to, even beyond the recorded part of a long run", async () => {
  const failing = SQUARES.replace("free cell;", "free cell;\n  last: int = load cell;");
  for (const [flags, variables] of [[[], /i3/], [["--record", "10"], /Not recorded/]]) {
    await visit(failing, flags, async (user) => {
      await user.press("3");
      await user.reads(".status", flags.length ? /Only the first 10 are recorded/ : /fails after 37 instructions/);
      await user.click('.action:has-text("failure")');
      await user.sees(".node .flagged", "last: int = load cell;");
      await user.reads(".variables", variables);
    });
  }
});

test("names, literals, commands and messages stay text", () => {
  const markup = "</script><img src=x onerror=console.log(1)><!--";
  const name = JSON.stringify(markup);
  const program = `@main { .${name}: ${name}: char = const '<'; print ${name}; call @${name}; } @${name} { nop; }`;
  return visit(program, ["--pass", `echo '${markup}' >&2; sed 's/"nop"/"print"/'`], async (user) => {
    assert.ok((await user.texts(".summary h2 code"))[0].includes(markup));
    assert.ok((await user.texts(".report pre")).includes(markup));
    await user.press("1");
    await user.sees(".text .variable", name, name);
    await user.sees(".node .name", `.${name}`);
    await user.press("3", "End");
    await user.sees(".held", `${name}'<'`);
    assert.equal(await user.page.locator("img").count(), 0);
  });
});

test("what cannot be drawn, analysed or run has its text and the reason", () => {
  const exits = Array.from({ length: 200 }, (_, n) => `.l${n}: br c .l${n + 1} .l200;`).join("\n");
  return visit(`@main(c: bool) { ${exits} .l200: } @bad { jmp .nowhere; }`, [], async (user) => {
    await user.reads(".graph", /too large to draw/);
    await user.click('.text .label:text-is(".l7")');
    await user.sees(".facts .chip", ".l6", ".l8", ".l200");
    await user.click('.item:has-text("@bad")');
    await user.reads(".text", /jmp \.nowhere;/);
    for (const button of await user.find(".toolbar button").all()) await button.click();
    await user.reads(".graph", /label \.nowhere is not defined/);
    await user.press("3");
    await user.reads(".empty", /takes 1 argument.*--args/);
  });
});

test("every view fits a phone, in the dark", () =>
  visit(
    SQUARES,
    replacing("lt", "le"),
    async (user) => {
      for (const key of ["1", "2", "3"]) {
        await user.press(key);
        assert.equal(await user.page.evaluate(() => document.documentElement.scrollWidth), 375);
      }
      assert.equal(await user.page.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(20, 24, 30)");
    },
    { viewport: { width: 375, height: 700 }, colorScheme: "dark" },
  ));

test("these tests notice an error on the page, and a request", async () => {
  const faults = [() => console.error("planted"), () => Object.assign(new Image(), { src: "planted.png" }).decode()];
  for (const fault of faults) {
    const plant = (user) => user.page.evaluate(fault).catch(() => {});
    await assert.rejects(visit(SQUARES, [], plant), /planted/);
  }
});
