//! Every binary has an example in its help, a manual page and shell completions.

use std::fs;
use std::path::Path;

use assert_cmd::Command;

/// Read from the source tree, so that a new tool cannot be forgotten.
fn tools() -> Vec<String> {
    let sources = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src/bin")).unwrap();
    let tools = Vec::from_iter(sources.map(|it| it.unwrap().path().file_stem().unwrap().to_str().unwrap().to_string()));
    assert!(tools.contains(&"interp".into()));
    tools
}

fn command(tool: &str, args: &[&str]) -> Command {
    let mut command = Command::new(Path::new(env!("CARGO_BIN_EXE_interp")).with_file_name(tool));
    command.args(args);
    command
}

fn output(tool: &str, args: &[&str]) -> String {
    String::from_utf8(command(tool, args).assert().success().stderr("").get_output().stdout.clone()).unwrap()
}

#[test]
fn help_has_an_example_of_the_tool() {
    for tool in tools() {
        let help = output(&tool, &["--help"]);
        assert!(help.split_once("\nExample").is_some_and(|(_, example)| example.contains(&tool)), "{help}");
        assert!(help.contains("--completions <SHELL>") && help.contains("--man"), "{help}");
    }
}

#[test]
fn the_manual_page_is_the_tools_own() {
    for tool in tools() {
        let page = output(&tool, &["--man"]);
        assert!(page.contains(&format!(".TH {tool} 1")) && page.contains("Example"), "{page}");
    }
}

#[test]
fn completions_know_the_tool_and_its_flags() {
    for tool in tools() {
        for args in [&["--completions", "bash"][..], &["--completions", "zsh"], &["--completions=fish"]] {
            let script = output(&tool, args);
            assert!(script.contains(&tool) && script.contains("version"), "{script}");
        }
    }
    assert!(output("to-ssa", &["--completions", "bash"]).contains("set-get"));
}

#[test]
fn the_flags_stand_alone_and_leave_a_programs_arguments_be() {
    for args in [&["--man", "-p"][..], &["-p", "--man"], &["--completions"], &["--completions", "nonesuch"]] {
        command("interp", args).assert().code(2).stdout("");
    }
    let status_is_argc = "define i32 @main(i32 %argc, ptr %argv) { ret i32 %argc }";
    command("read-llvm", &["--run", "-", "1", "--man"]).write_stdin(status_is_argc).assert().code(3).stdout("");
}

/// The flags that `text` gives to a tool: those after its name, up to the end of the command or of the quoted code.
fn flags_given_to<'a>(tool: &str, text: &'a str) -> Vec<&'a str> {
    let commands =
        text.split(['`', '|', '\n', ';', '#']).filter_map(|it| it.trim_start_matches([' ', '$']).split_once(' '));
    // What stands between quotes is another command's.
    let unquoted = commands.filter(|(name, _)| *name == tool).flat_map(|(_, rest)| rest.split('\'').step_by(2));
    unquoted
        .flat_map(|it| it.split([' ', '=', '[', ']']))
        .filter(|word| word.starts_with("--") && word.len() > 2)
        .collect()
}

#[test]
fn every_flag_that_the_documentation_gives_to_a_tool_exists() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|it| it.unwrap().path()).chain([root.join("README.md")]);
    let pages = pages.filter(|path| path.extension().is_some_and(|it| it == "md"));
    let text: String = pages.map(|path| fs::read_to_string(path).unwrap()).collect();
    assert!(flags_given_to("bril-compare", &text).contains(&"--prove"));
    for tool in tools() {
        let help = output(&tool, &["--help"]);
        let known = Vec::from_iter(help.split_whitespace().map(|word| word.split(['[', '=']).next()));
        for flag in flags_given_to(&tool, &text) {
            assert!(known.contains(&Some(flag)), "{tool} has no {flag}");
        }
    }
}
