//! Programs with missing or wrong annotations keep their runs, and their cost.

use crate::exec::Options;
use crate::passes::{Form, Placement, from_ssa, optimize, to_ssa};
use crate::testing::{parse, run};

/// The output, and the instruction count before and after a round trip. Every stage must print the same.
#[track_caller]
fn round_trip(text: &str) -> (String, [u64; 2]) {
    let (output, before) = run(&parse(text), &[], Options::default());
    let ssa = to_ssa(parse(text), Form::SetGet, Placement::Pruned).unwrap();
    let counts = [ssa.clone(), optimize(parse(text)).unwrap(), from_ssa(ssa).unwrap()].map(|program| {
        let (printed, count) = run(&parse(&program.to_string()), &[], Options::default());
        assert!(printed == output && count.is_ok(), "{printed:?}, {count:?} from\n{program}");
        count.unwrap()
    });
    assert!(counts[1] <= before.unwrap());
    (output, [before.unwrap(), counts[2]])
}

#[test]
fn a_second_type_costs_no_copy() {
    for ty in ["itn", "bool", "any"] {
        let text = format!(
            "@main {{ n: int = const 1000; one: int = const 1; i: int = const 0;
             .loop: i: {ty} = add i one; go: bool = lt i n; br go .loop .done; .done: print i; }}"
        );
        assert_eq!(round_trip(&text), ("1000\n".into(), [3004, 3004]), "{ty}");
    }
}

#[test]
fn a_second_type_costs_no_copy_under_an_empty_name() {
    let text = r#"@main { "": int = const 1; no: bool = const false; br no .retype .join;
                  .retype: "": float = const 0.5; .join: print ""; }"#;
    assert_eq!(round_trip(text), ("1\n".into(), [4, 4]));
}

#[test]
fn a_region_with_no_annotation_still_takes_any_value() {
    for second_store in [
        "store p yes;",
        "q = ptradd p zero; store q yes;",
        "q: any = id p; store q yes;",
        "lie: int = id yes; store p lie;",
        "lie: int = const true; store p lie;",
        "call @dynamic p yes;",
        "call @typed p yes;",
        "box = alloc one; store box p; q = load box; store q yes; free box;",
    ] {
        let text = format!(
            "@main {{ zero = const 0; one = const 1; yes = const true; p = alloc one; store p one; a = load p;
                {second_store} b = load p; print a b; free p; }}
             {}",
            match second_store {
                "call @dynamic p yes;" => "@dynamic(p: any, v: any) { store p v; }",
                "call @typed p yes;" => "@typed(p: ptr<int>, v: bool) { store p v; }",
                _ => "",
            }
        );
        assert_eq!(round_trip(&text).0, "1 true\n", "{second_store}");
    }
}

#[test]
fn a_region_that_holds_one_type_is_given_it() {
    let text = "@main { one = const 1; p = alloc one; call @fill p; free p; } @fill(p: ptr<char>) { }";
    let ssa = to_ssa(parse(text), Form::Phi, Placement::Pruned).unwrap();
    assert!(ssa.to_string().contains("p: ptr<char> = alloc"), "{ssa}");
}

#[test]
fn a_folded_number_is_not_written_under_a_type_that_changes_it() {
    let text = "@main { a: float = const 1.25; n: int = const 2;
        x: any = fadd a a; y: int = fmul a a; z: float = add n n; print x y z; }";
    assert_eq!(round_trip(text).0, "2.50000000000000000 1.56250000000000000 4\n");
    let optimized = optimize(parse(text)).unwrap().to_string();
    assert!(optimized.contains("x: float = const 2.5;"), "{optimized}");
}

#[test]
fn a_get_and_a_phi_mean_the_same_under_speculation() {
    let text = "@main { .top: no: bool = const false; x: int = const 1; y: int = const 2; set x y;
        speculate; x: int = get; print x; y: int = add x x; set z y; guard no .failed; commit; ret;
        .failed: w: int = phi y .top; z: int = get; print x w z; }";
    let ssa = to_ssa(parse(text), Form::Phi, Placement::Pruned).unwrap();
    for program in [parse(text), ssa] {
        assert_eq!(run(&program, &[], Options::default()).0, "2\n1 2 4\n", "{program}");
    }
}
