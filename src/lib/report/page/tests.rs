use serde_json::{Value, json};

use super::*;

fn program(text: &str) -> Program {
    Program::from_text(text).unwrap()
}

fn page<'a>(program: &'a Program, steps: &'a [Step]) -> Page<'a> {
    Page { title: "test", program, args: &[], executed: None, is_cut_short: false, steps, recorded_steps: 100 }
}

fn data(page: &Page) -> Value {
    serde_json::to_value(page.data()).unwrap()
}

fn text<'a>(data: &'a Value, id: &Value) -> &'a str {
    id.as_u64().map_or("nothing", |id| data["strings"][id as usize].as_str().unwrap())
}

/// The log of the run in words, without the entries that start a step.
fn effects(source: &str) -> String {
    let data = data(&page(&program(source), &[]));
    let words = |entry: &Value| match entry {
        Value::Number(_) => None,
        Value::Array(pair) => Some(format!("{}={}", text(&data, &pair[0]), text(&data, &pair[1]))),
        Value::Object(it) if it.contains_key("alloc") => Some(format!("alloc {}", text(&data, &it["alloc"]))),
        Value::Object(it) if it.contains_key("store") => {
            Some(format!("#{}[{}]:={}", it["store"][0], it["store"][1], text(&data, &it["store"][2])))
        }
        _ => Some(entry.to_string().replace(['"', '{', '}'], "")),
    };
    data["runs"][0]["log"].as_array().unwrap().iter().filter_map(words).collect::<Vec<_>>().join(", ")
}

fn miscompile(output: &str) -> [Step; 1] {
    let verdict = || Verdict { grade: Grade::Wrong, headline: String::new(), detail: String::new() };
    let (program, witness, unmatched) = (program(output), Some(Vec::new()), [None, None]);
    let change = Change { program, executed: None, test: verdict(), proof: verdict(), witness, unmatched };
    let outcome = Outcome::Changed(change.into());
    [Step { name: "pass".into(), summary: String::new(), stderr: String::new(), outcome }]
}

#[test]
fn a_call_is_logged_however_it_returns() {
    let source = "@main { a: int = const 2; b: int = call @twice a; call @outer; c: int = id b; }
        @twice(x: int): int { y: int = add x x; ret y; }
        @outer { call @empty; }
        @empty {}";
    let expected = "call:0, a=2, call:1, x=2, y=4, return, b=4, call:2, call:3, return, return, c=4";
    assert_eq!(effects(source), expected);
}

#[test]
fn a_jump_from_the_last_line_does_not_return() {
    let source = "@main { call @f; } @f { jmp .last; .back: x: int = const 1; ret; .last: jmp .back; }";
    assert_eq!(effects(source), "call:0, call:1, x=1, return");
}

#[test]
fn a_region_keeps_its_number_after_it_is_freed() {
    let source = "@main { n: int = const 2; p: ptr<int> = alloc n; free p; q: ptr<int> = alloc n;
        old: ptr<int> = id p; one: int = const 1; r: ptr<int> = ptradd q one; store r n; free q; }";
    let expected =
        "call:0, n=2, alloc 2, p=#1[0], free:1, alloc 2, q=#2[0], old=#1[0], one=1, r=#2[1], #2[1]:=2, free:2";
    assert_eq!(effects(source), expected);
}

#[test]
fn a_failed_guard_takes_assignments_back() {
    let source =
        "@main { x: int = const 1; speculate; x: int = const 2; no: bool = const false; guard no .out; .out: }";
    assert_eq!(effects(source), "call:0, x=1, x=2, no=false, no=nothing, x=1");
}

#[test]
fn output_belongs_to_the_step_that_wrote_it() {
    let source =
        "@main { a: int = const 195; b: int = const 169; putbyte a; putbyte b; print a b; putbyte a; putbyte b; }";
    let printed = &data(&page(&program(source), &[]))["runs"][0]["printed"];
    assert_eq!(*printed, json!([[2, ""], [3, "é"], [4, "195 169\n"], [5, ""], [6, "é"]]));
}

#[test]
fn a_long_run_is_logged_up_to_the_bound_and_still_counted_and_ended() {
    let source = "@main { i: int = const 200; one: int = const 1;
        .loop: i: int = sub i one; more: bool = ge i one; br more .loop .end; .end: q: int = div one i; }";
    let data = data(&page(&program(source), &[]));
    let run = &data["runs"][0];
    assert_eq!(run["log"].as_array().unwrap().iter().filter(|entry| entry.is_number()).count(), 100);
    assert_eq!(run["end"], json!({ "step": 602, "site": [0, 7] }));
    assert_eq!(run["ending"]["kind"], "failed");
    assert_eq!(data["facts"]["counts"], json!([[1, 200, 1]]));
}

#[test]
fn a_run_too_long_to_watch_is_still_counted_and_ended() {
    let source = "@main { i: int = const 2000; one: int = const 1;
        .loop: i: int = sub i one; more: bool = ge i one; br more .loop .end; .end: q: int = div one i; }";
    let data = data(&page(&program(source), &[]));
    assert_eq!(data["runs"][0]["isWatchedToEnd"], false);
    assert_eq!(data["runs"][0]["end"]["site"], json!([0, 7]));
    assert_eq!(data["facts"]["counts"], json!([[1, 2000, 1]]));
}

#[test]
fn a_run_too_long_to_watch_may_still_overflow_the_stack() {
    let data = data(&page(&program("@main { call @f; } @f { call @f; }"), &[]));
    let message = "stack overflow: the limit of 10000000 call frames was reached";
    assert_eq!(data["runs"][0]["ending"], json!({ "kind": "failed", "message": message }));
    assert_eq!(data["runs"][0]["end"]["site"], json!([1, 0]));
}

#[test]
fn runs_part_at_the_first_output_that_differs_or_else_where_they_end() {
    let before = program("@main { a: int = const 1; print a; b: int = const 0; print b; }");
    let parting = |after| data(&page(&before, &miscompile(after)))["steps"][0]["change"]["parting"].take();
    let at = |step: usize, line: usize| json!({ "step": step, "site": [0, line] });
    assert_eq!(parting("@main { a: int = const 1; print a; print a; }"), json!([[0, at(3, 3)], [1, at(2, 2)]]));
    let fails = "@main { a: int = const 1; print a; b: int = const 0; print b; c: int = div a b; }";
    assert_eq!(parting(fails), json!([[0, { "step": 4, "site": null }], [1, at(4, 4)]]));
}

#[test]
fn only_changed_functions_are_stored_again_and_compared() {
    let before = program("@main { a: int = const 1; nop; nop; print a; } @same { nop; } @gone { ret; }");
    let data = data(&page(&before, &miscompile("@same { nop; } @main { a: int = const 1; print; print a; }")));
    assert_eq!(data["programs"], json!([[0, 1, 2], [1, 3]]));
    let main = json!({ "functions": [0, 3], "hunks": [[1, 2, 1], [1, 0, 0]] });
    let gone = json!({ "functions": [2, null], "hunks": [[0, 1, 0]] });
    assert_eq!(data["steps"][0]["change"]["diffs"], json!([main, gone]));
}

#[test]
fn a_malformed_function_keeps_its_text_and_the_others_their_graphs() {
    let data = data(&page(&program("@main { nop; } @bad { jmp .nowhere; }"), &[]));
    assert!(data["functions"][0]["drawing"].is_object());
    assert_eq!(text(&data, &data["functions"][1]["lines"][0]), "jmp .nowhere;");
    assert!(data["functions"][1]["note"].as_str().unwrap().contains("label .nowhere is not defined"));
}

#[test]
fn no_text_can_end_an_element() {
    let program = program(r#"@"</script><!--" { nop; }"#);
    let html = Page { title: "</title></script>", ..page(&program, &[]) }.to_html();
    assert_eq!(
        [html.matches("</script").count(), html.matches("</title").count(), html.matches("<!--").count()],
        [2, 1, 0]
    );
}
