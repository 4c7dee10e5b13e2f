//! A comparison as a table, as a list of failures, as brench's CSV and as JSON.

use std::fmt;

use serde_json::{Value, json};

use super::{Comparison, Row};
use crate::difftest::command::quote;
use crate::difftest::under_test::{ProofCounts, Success};
use crate::difftest::{CommandUnderTest, Fault, FaultKind, Role};

fn or_dash(value: Option<impl fmt::Display>) -> String {
    value.map_or_else(|| "-".into(), |value| format!("{value:.3}"))
}

/// The prover's verdict. A real run that went wrong is a difference, whoever chose its arguments.
fn proof(result: &Result<Success, Fault>) -> Option<&'static str> {
    result.as_ref().map_or_else(|fault| fault.kind.is_wrong_run().then_some("differs"), |success| success.proof)
}

/// The titles of a command's columns in the table.
fn titles(command: &CommandUnderTest) -> &'static [&'static str] {
    match command.role {
        Role::Pass(_) if command.proves() => &["dynamic", "ratio", "static", "ratio", "proof"],
        Role::Pass(_) => &["dynamic", "ratio", "static", "ratio"],
        Role::Analysis(_) | Role::Backend => &["verdict"],
    }
}

impl Row {
    /// One word or two for each command.
    pub(super) fn verdicts(&self) -> String {
        let verdict =
            |result: &Result<Success, Fault>| result.as_ref().map_or_else(|it| it.kind.to_string(), |_| "ok".into());
        match self.baseline {
            Ok(_) => self.results.iter().map(verdict).collect::<Vec<_>>().join(", "),
            Err(_) => "cannot run".into(),
        }
    }

    fn cells(&self, commands: &[CommandUnderTest]) -> Vec<String> {
        let Ok(baseline) = self.baseline else { return vec![self.name(), "cannot run".into()] };
        let mut cells = vec![self.name(), or_dash(baseline.executed), or_dash(baseline.written)];
        for (index, (command, result)) in commands.iter().zip(&self.results).enumerate() {
            let [dynamic, written] = self.ratios(index).map(or_dash);
            let first = match (result, &command.role) {
                (Ok(success), Role::Pass(_)) => or_dash(success.executed),
                (Ok(_), _) => "ok".into(),
                (Err(fault), _) => fault.kind.to_string(),
            };
            let size = or_dash(result.as_ref().ok().and_then(|success| success.written));
            let all = [first, dynamic, size, written, proof(result).unwrap_or("-").into()];
            cells.extend(all.into_iter().take(titles(command).len()));
        }
        cells
    }

    /// The command that shrinks a failure.
    fn next_command(&self, command: &CommandUnderTest, fault: &Fault) -> String {
        let seconds = command.shell.timeout.as_secs_f64();
        let is_slow = matches!(fault.kind, FaultKind::Timeout | FaultKind::Skipped);
        let timeout = if is_slow { format!(" --timeout {seconds}") } else { String::new() };
        let path = self.path.to_string_lossy();
        let guard = if path.starts_with('-') { "./" } else { "" };
        format!("bril-reduce {}{timeout} {guard}{}", command.flags(), quote(&path))
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_table(f)?;
        writeln!(f)?;
        for (index, command) in self.commands.iter().enumerate() {
            let (heading, tried) = (self.heading(index), self.results(index).count());
            let right = tried - self.faults(index).count();
            writeln!(f, "{heading}: {right} of {tried} right: {}", command.shell.line)?;
            if command.proves() {
                writeln!(f, "{heading}: {}", self.proof_counts(index))?;
            }
        }
        Ok(())
    }
}

impl Comparison {
    /// What the table calls a command.
    fn heading(&self, index: usize) -> String {
        let command = &self.commands[index];
        command.name.clone().unwrap_or_else(|| format!("{} {}", command.role.noun(), index + 1))
    }

    fn proof_counts(&self, command: usize) -> ProofCounts {
        let mut counts = ProofCounts::default();
        self.results(command).filter_map(proof).for_each(|verdict| counts.add(verdict));
        counts
    }

    fn write_table(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut owners = ["", "before", ""].map(String::from).to_vec();
        let mut headings = ["program", "dynamic", "static"].map(String::from).to_vec();
        let mut means = ["geometric mean", "", ""].map(String::from).to_vec();
        let mut first_columns = Vec::new();
        for (index, command) in self.commands.iter().enumerate() {
            let [dynamic, written] = self.means(index).map(or_dash);
            first_columns.push(headings.len());
            headings.extend(titles(command).iter().map(|&title| title.into()));
            owners.push(self.heading(index));
            means.extend([String::new(), dynamic, String::new(), written]);
            owners.resize(headings.len(), String::new());
            means.resize(headings.len(), String::new());
        }
        let has_means = self.commands.iter().any(|command| matches!(command.role, Role::Pass(_)));
        let rows = self.rows.iter().map(|row| row.cells(&self.commands));
        let lines: Vec<Vec<String>> =
            [owners, headings].into_iter().chain(rows).chain(has_means.then_some(means)).collect();
        let width =
            |column| lines.iter().filter_map(|line| line.get(column)).map(|it: &String| it.chars().count()).max();
        let widths: Vec<usize> = (0..).map_while(width).collect();
        for line in &lines {
            let padded = line.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| match column {
                0 => format!("{cell:width$}"),
                _ if first_columns.contains(&column) => format!("    {cell:>width$}"),
                _ => format!("  {cell:>width$}"),
            });
            writeln!(f, "{}", padded.collect::<String>().trim_end())?;
        }
        Ok(())
    }

    /// A paragraph for each failure: why it failed, and what to run next.
    pub fn failures(&self) -> String {
        let mut text = String::new();
        for row in &self.rows {
            let mut add = |heading: String, detail: &str| {
                text += &format!("\n{}: {heading}\n", row.path.display());
                text.extend(detail.lines().map(|line| format!("  {line}\n")));
            };
            if let Err(reason) = &row.baseline {
                add("cannot run, even with no pass".into(), reason);
            }
            for (command, result) in self.commands.iter().zip(&row.results) {
                if let Some(fault) = result.as_ref().err().filter(|fault| fault.kind != FaultKind::Skipped) {
                    let detail = format!("{}\nto shrink it: {}", fault.detail, row.next_command(command, fault));
                    add(format!("{} from `{}`", fault.kind, command.name()), &detail);
                }
            }
        }
        text.extend((0..self.commands.len()).filter_map(|command| self.general_failure(command)));
        text
    }

    /// What is wrong with a command, whatever the program.
    fn general_failure(&self, command: usize) -> Option<String> {
        let (tried, name) = (self.results(command).count(), self.commands[command].name());
        let first = self.faults(command).next()?;
        let skipped = self.faults(command).filter(|fault| fault.kind == FaultKind::Skipped).count();
        let is_broken = matches!(first.kind, FaultKind::Crash | FaultKind::InvalidJson)
            && self.faults(command).filter(|fault| fault.resembles(first)).count() == tried;
        match skipped {
            0 if is_broken && first.could_not_start() => Some(format!("\n`{name}` cannot start\n")),
            0 if is_broken && tried > 1 => {
                Some(format!("\n`{name}` fails alike on every program: check the command itself\n"))
            }
            0 => None,
            _ => Some(format!("\n`{name}` kept running out of time, and was not tried on {skipped} of the programs\n")),
        }
    }

    /// What brench would write: a count, or `incorrect`, `timeout` or `missing`, for each program and run.
    pub fn to_csv(&self) -> Vec<u8> {
        let has_own_baseline = self.commands.iter().any(|command| command.name.as_deref() == Some("baseline"));
        let mut records = vec![["benchmark", "run", "result", "proof"].map(String::from)];
        for row in &self.rows {
            let count = |success: &Success| success.executed.map(|count| count.to_string());
            if !has_own_baseline {
                let result = row.baseline.as_ref().ok().and_then(count).unwrap_or_else(|| "missing".into());
                records.push([row.name(), "baseline".into(), result, String::new()]);
            }
            for (index, command) in self.commands.iter().enumerate() {
                let uncounted = if matches!(command.role, Role::Pass(_)) { "missing" } else { "ok" };
                let result = match row.results.get(index) {
                    Some(Ok(success)) => count(success).unwrap_or_else(|| uncounted.into()),
                    Some(Err(Fault { kind: FaultKind::Timeout | FaultKind::NonTermination, .. })) => "timeout".into(),
                    Some(Err(Fault { kind: FaultKind::Skipped, .. })) | None => "missing".into(),
                    Some(Err(_)) => "incorrect".into(),
                };
                let proof = row.results.get(index).and_then(proof).unwrap_or("");
                records.push([row.name(), command.name().into(), result, proof.into()]);
            }
        }
        let columns = if self.commands.iter().any(CommandUnderTest::proves) { 4 } else { 3 };
        let mut writer = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
        for record in records {
            writer.write_record(record.into_iter().take(columns).map(as_text)).expect("writing to memory cannot fail");
        }
        writer.into_inner().expect("writing to memory cannot fail")
    }

    pub fn to_json(&self) -> Value {
        let passes = self.commands.iter().enumerate().map(|(index, command)| {
            let ([dynamic, written], failures) = (self.means(index), self.faults(index).count());
            let mut json = json!({ "command": command.shell.line, "failures": failures,
                                   "dynamic_geomean": dynamic, "static_geomean": written });
            if let Some(name) = &command.name {
                json["name"] = name.as_str().into();
            }
            if command.proves() {
                json["proofs"] = json!(self.proof_counts(index));
            }
            json
        });
        let programs = self.rows.iter().map(|row| {
            let baseline = match &row.baseline {
                Ok(counts) => json!({ "dynamic": counts.executed, "static": counts.written }),
                Err(reason) => json!({ "error": reason }),
            };
            let results = self.commands.iter().zip(&row.results).enumerate().map(|(index, (command, result))| {
                let [dynamic, written] = row.ratios(index);
                let mut json = match result {
                    Ok(counts) => json!({ "verdict": "ok", "dynamic": counts.executed, "static": counts.written,
                                          "dynamic_ratio": dynamic, "static_ratio": written }),
                    Err(fault) => {
                        json!({ "verdict": fault.kind, "detail": fault.detail, "reduce": row.next_command(command, fault) })
                    }
                };
                if command.proves() {
                    json["proof"] = proof(result).into();
                }
                json
            });
            json!({ "name": row.name(), "path": row.path.to_string_lossy(), "baseline": baseline, "results": Value::from_iter(results) })
        });
        json!({ "passes": Value::from_iter(passes), "programs": Value::from_iter(programs) })
    }
}

/// A spreadsheet takes a cell that starts with one of these signs for a formula, unless an apostrophe comes first.
fn as_text(cell: String) -> String {
    if cell.starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell }
}
