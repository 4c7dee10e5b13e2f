//! What a report says beyond the verdict, and how many failures are grouped.

use super::{COUNTDOWN, Folder, Ran, SUB_TO_ADD};

fn reduce(program: &str, pass: &str) -> Ran {
    Folder::with(&[("a.bril", program)]).run(&["bril-reduce", "--pass", pass, "a.bril"]).expect(0, "")
}

/// The line of the report's diff that has this number.
fn numbered_line<'a>(report: &'a str, number: &str) -> &'a str {
    let is_it = |line: &&str| line.starts_with("#  ") && line.split_whitespace().nth(1) == Some(number);
    report.lines().find(is_it).unwrap_or_else(|| panic!("no line {number} in:\n{report}"))
}

#[test]
fn an_error_cites_a_line_of_the_diff() {
    let program = "@f { nop; }\n@main { a: int = const 0; b: int = sub a a; print b; }";
    let ran = reduce(program, r#"sed 's/"sub"/"div"/'"#).expect(0, "# 3:3: division by zero");
    assert_eq!(numbered_line(&ran.stdout, "3"), "#   3 +   b: int = div a a;");
    ran.expect(0, "#     -   b: int = sub a a;\n");
}

#[test]
fn unreadable_output_is_shown_where_it_goes_wrong() {
    let ran = reduce(COUNTDOWN, r#"sed 's/"sub"/sub/'"#).expect(0, "# invalid JSON");
    let row =
        ran.stdout.lines().find(|line| line.contains(": invalid JSON: ")).unwrap()[2..].split(':').next().unwrap();
    assert!(numbered_line(&ran.stdout, row).contains(r#""op": sub"#), "{}", ran.stdout);
}

#[test]
fn a_literal_beyond_64_bits_is_a_fold_that_did_not_wrap() {
    for (literal, wrapped) in [("9223372036854775808", i64::MIN), ("-36893488147419103237", -5)] {
        reduce("@main { a: int = const 77; print a; }", &format!("sed 's/: 77/: {literal}/'"))
            .expect(0, "# invalid JSON")
            .expect(0, &format!("did not wrap: Bril's arithmetic gives {wrapped}\n"))
            .expect(0, &format!("+   a: int = const {literal};"));
    }
}

#[test]
fn what_makes_a_failure_go_away_is_said() {
    let crash_on = |pattern: &str| format!("awk '/{pattern}/ {{ exit 1 }} {{ print }}'");
    let two_values = "@main { a: int = const 1; print a; a: int = const 2; print a; }";
    // Takes a variable to hold its first value for good.
    let forgetful = r#"bril2txt | awk '/const/ && seen[$1]++ { next } { print }' | bril2json"#;
    let jump_then_print = r#"bril2txt | awk 'seen && /print/ { exit 1 } { seen = /ret|jmp/; print }' | bril2json"#;
    for (program, pass, cure) in [
        ("@main { nop; }", crash_on("nop"), "on dropping `nop`"),
        ("@main { b0: int = const 1; }", crash_on("b0"), "on renaming"),
        ("@main { print; }", crash_on("print"), "on dropping the bare `print`"),
        ("@main { a: int = const 1; ret; print a; }", jump_then_print.into(), "on dropping unreachable code"),
        (two_values, forgetful.into(), "when no variable is assigned twice"),
    ] {
        let ran = reduce(program, &pass).expect(0, &format!("# the failure goes away {cure}"));
        assert_eq!(ran.stdout.matches("goes away").count(), 1, "{}", ran.stdout);
    }
    reduce(COUNTDOWN, SUB_TO_ADD).lacks("goes away");
}

#[test]
fn trivia_can_be_left_out() {
    let folder = Folder::with(&[]);
    let fuzz = "bril-fuzz --count 40 --pass \"awk '/nop/ { exit 1 } { print }'\"";
    folder.sh(&format!("{fuzz} --reduce-seconds 0")).expect(1, "(--without nop)");
    folder.sh(&format!("{fuzz} --without nop")).expect(0, "no failure");
}

#[test]
fn the_output_and_the_page_are_saved() {
    let folder = Folder::with(&[("a.bril", COUNTDOWN)]);
    let ran = folder.run(&["bril-fuzz", "--pass", SUB_TO_ADD, "--out", "found", "--reduce-seconds", "0"]).expect(1, "");
    let stem = ran.stderr.split("saved as ").nth(1).unwrap().trim().trim_end_matches(".bril");
    let program: String = ran.stdout.split_inclusive('\n').filter(|line| !line.starts_with('#')).collect();
    assert_eq!(folder.read(&format!("{stem}.after.txt")), program.replace("= sub ", "= add "));
    let verdict = ran.stdout.split(" from `").next().unwrap().rsplit("# ").next().unwrap();
    assert!(folder.read(&format!("{stem}.html")).contains(verdict), "{verdict}");

    folder.run(&["bril-reduce", "--pass", SUB_TO_ADD, "--page", "p.html", "a.bril"]).expect(0, "# wrong output");
    assert!(folder.read("p.html").contains("wrong output"));
}

#[test]
fn going_on_gives_one_program_for_each_cause() {
    let program = |body: &str| format!("@main {{ a: int = const 7; b: int = const 2; {body} }}");
    let bodies = ["nop;", "c: int = sub a b; print c;", "c: int = mul a b; print c;", "c: int = sub b a; print a c;"];
    let more = ["print a; nop;", "nop; nop;", "c: bool = lt a b; print c;", "print a b;"];
    let files: Vec<(String, String)> = bodies
        .iter()
        .chain(&more)
        .enumerate()
        .map(|(index, body)| (format!("old/{index}.bril"), program(body)))
        .collect();
    let folder = Folder::with(&files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect::<Vec<_>>());
    let pass = r#"awk '/"nop"/ { exit 1 } /"lt"/ { exit 3 } { sub(/"sub"|"mul"/, "\"add\""); print }'"#;
    let ran = folder.run(&["bril-fuzz", "--keep-going", "--out", "old", "--count", "0", "--pass", pass]);
    let ran = ran.expect(1, "found 7 failures");
    let groups: Vec<&str> = ran.stdout.split("# group ").skip(1).collect();
    let expected = [
        ("1 of 4: 2 programs\n# wrong output", " = sub "),
        ("2 of 4: 1 program\n# wrong output", " = mul "),
        ("3 of 4: 1 program\n# crash", " = lt "),
        ("4 of 4: 3 programs\n# crash", "on dropping `nop`"),
    ];
    assert_eq!(groups.len(), expected.len(), "{}", ran.stdout);
    for (group, (heading, mark)) in groups.iter().zip(expected) {
        assert!(group.starts_with(heading) && group.contains(mark), "{}", ran.stdout);
    }
    assert_eq!(folder.names_in("old").len(), files.len(), "a cause that is already saved is not saved again");
}

#[test]
fn each_new_group_is_one_saved_program() {
    let folder = Folder::with(&[]);
    let pass = r#"awk '/"alloc"/ { print "at one" > "/dev/stderr"; exit 1 } /"br"/ { branches = 1 } { print }
                       END { if (branches) { print "at two" > "/dev/stderr"; exit 1 } }'"#;
    let words = ["bril-fuzz", "-k", "--count", "12", "--reduce-seconds", "0", "--out", "new", "--pass", pass];
    let groups = folder.run(&words).expect(1, "# group 2 of ").stdout.matches("# group ").count();
    assert_eq!(folder.names_in("new").iter().filter(|name| name.ends_with(".bril")).count(), groups);
}
