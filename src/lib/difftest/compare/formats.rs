//! A comparison as a table, as a list of failures, as brench's CSV and as JSON.

use std::fmt;

use serde_json::{Value, json};

use super::{Comparison, Counts, Row};
use crate::difftest::command::quote;
use crate::difftest::{Fault, FaultKind, Shell};

fn or_dash(value: Option<impl fmt::Display>) -> String {
    value.map_or_else(|| "-".into(), |value| format!("{value:.3}"))
}

impl Row {
    fn cells(&self) -> Vec<String> {
        let Ok(baseline) = self.baseline else { return vec![self.name(), "cannot run".into()] };
        let mut cells = vec![self.name(), or_dash(baseline.executed), baseline.written.to_string()];
        for result in &self.results {
            cells.extend(match result {
                Ok(counts) => {
                    let [dynamic, written] = counts.ratios(baseline).map(or_dash);
                    [or_dash(counts.executed), dynamic, counts.written.to_string(), written]
                }
                Err(fault) => [fault.kind.to_string(), "-".into(), "-".into(), "-".into()],
            });
        }
        cells
    }

    /// The command that shrinks a failure.
    fn next_command(&self, pass: &Shell, fault: &Fault) -> String {
        let timeout = (fault.kind == FaultKind::Timeout).then(|| format!(" --timeout {}", pass.timeout.as_secs_f64()));
        let path = self.path.to_string_lossy();
        let guard = if path.starts_with('-') { "./" } else { "" };
        format!("bril-reduce --pass {}{} {guard}{}", quote(&pass.line), timeout.unwrap_or_default(), quote(&path))
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut owners = ["", "before", ""].map(String::from).to_vec();
        let mut titles = ["program", "dynamic", "static"].map(String::from).to_vec();
        let mut means = ["geometric mean", "", ""].map(String::from).to_vec();
        for pass in 0..self.passes.len() {
            let [dynamic, written] = self.means(pass).map(or_dash);
            owners.extend([format!("pass {}", pass + 1), String::new(), String::new(), String::new()]);
            titles.extend(["dynamic", "ratio", "static", "ratio"].map(String::from));
            means.extend([String::new(), dynamic, String::new(), written]);
        }
        let lines: Vec<Vec<String>> =
            [owners, titles].into_iter().chain(self.rows.iter().map(Row::cells)).chain([means]).collect();
        let width =
            |column| lines.iter().filter_map(|line| line.get(column)).map(|it: &String| it.chars().count()).max();
        let widths: Vec<usize> = (0..).map_while(width).collect();
        for line in &lines {
            let padded = line.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| match column {
                0 => format!("{cell:width$}"),
                _ if column % 4 == 3 => format!("    {cell:>width$}"),
                _ => format!("  {cell:>width$}"),
            });
            writeln!(f, "{}", padded.collect::<String>().trim_end())?;
        }
        writeln!(f)?;
        let runnable = self.rows.iter().filter(|row| row.baseline.is_ok()).count();
        for (index, pass) in self.passes.iter().enumerate() {
            let right = runnable - self.failure_count(index);
            writeln!(f, "pass {}: {right} of {runnable} right: {}", index + 1, pass.line)?;
        }
        Ok(())
    }
}

impl Comparison {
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
            for (pass, fault) in
                self.passes.iter().zip(&row.results).filter_map(|(pass, it)| Some((pass, it.as_ref().err()?)))
            {
                let detail = format!("{}\nto shrink it: {}", fault.detail, row.next_command(pass, fault));
                add(format!("{} from `{}`", fault.kind, pass.line), &detail);
            }
        }
        text
    }

    /// What brench would write: a count, or `incorrect`, `timeout` or `missing`, for each program and run.
    pub fn to_csv(&self) -> Vec<u8> {
        let count = |counts: &Counts| counts.executed.map_or_else(|| "missing".into(), |count| count.to_string());
        let mut records = vec![["benchmark", "run", "result"].map(String::from)];
        for row in &self.rows {
            records.push([
                row.name(),
                "baseline".into(),
                row.baseline.as_ref().map_or_else(|_| "missing".into(), count),
            ]);
            for (index, pass) in self.passes.iter().enumerate() {
                let result = match row.results.get(index) {
                    Some(Ok(counts)) => count(counts),
                    Some(Err(Fault { kind: FaultKind::Timeout | FaultKind::NonTermination, .. })) => "timeout".into(),
                    Some(Err(_)) => "incorrect".into(),
                    None => "missing".into(),
                };
                records.push([row.name(), pass.line.clone(), result]);
            }
        }
        let mut writer = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
        records.iter().try_for_each(|record| writer.write_record(record)).expect("writing to memory cannot fail");
        writer.into_inner().expect("writing to memory cannot fail")
    }

    pub fn to_json(&self) -> Value {
        let passes = self.passes.iter().enumerate().map(|(index, pass)| {
            let ([dynamic, written], failures) = (self.means(index), self.failure_count(index));
            json!({ "command": pass.line, "failures": failures, "dynamic_geomean": dynamic, "static_geomean": written })
        });
        let programs = self.rows.iter().map(|row| {
            let baseline = match &row.baseline {
                Ok(counts) => json!({ "dynamic": counts.executed, "static": counts.written }),
                Err(reason) => json!({ "error": reason }),
            };
            let results = row.results.iter().enumerate().map(|(index, result)| match result {
                Ok(counts) => {
                    let [dynamic, written] = row.ratios(index);
                    json!({ "verdict": "ok", "dynamic": counts.executed, "static": counts.written,
                            "dynamic_ratio": dynamic, "static_ratio": written })
                }
                Err(fault) => {
                    json!({ "verdict": fault.kind, "detail": fault.detail, "reduce": row.next_command(&self.passes[index], fault) })
                }
            });
            json!({ "name": row.name(), "path": row.path.to_string_lossy(), "baseline": baseline, "results": Value::from_iter(results) })
        });
        json!({ "passes": Value::from_iter(passes), "programs": Value::from_iter(programs) })
    }
}
