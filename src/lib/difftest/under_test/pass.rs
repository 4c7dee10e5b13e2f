//! Judges a pass: it must write a program, that program must run as the original does, and it must meet whatever else
//! the user demands.

use super::{Requirement, Success, filter, other_args, proofs, spelling, unreadable};
use crate::difftest::fault::Written;
use crate::difftest::oracle::excerpt;
use crate::difftest::{Case, Fault, FaultKind, Rejection, Shell, Trial};
use crate::syntax::{Error, Literal, Program, Type};

/// What a pass's output must do, besides run rightly on the case's own arguments.
#[derive(Clone, Debug, Default)]
pub struct Demands {
    pub requirements: Vec<Requirement>,
    /// It must also run rightly on arguments that the pass did not see.
    pub varies_args: bool,
    /// The prover must find no arguments on which it differs.
    pub proves: bool,
}

impl Demands {
    pub(super) fn judge(&self, trial: &Trial, shell: &Shell) -> Result<Success, Rejection> {
        let (output, _) = shell.transform(&trial.case)?;
        Ok(self.judge_output(trial, &output).map_err(|fault| fault.caused_by(Written::Program(output)))?)
    }

    pub(in crate::difftest) fn judge_output(&self, trial: &Trial, output: &Program) -> Result<Success, Fault> {
        let executed = trial.judge_program(output, false)?;
        self.requirements.iter().try_for_each(|requirement| requirement.judge(output))?;
        if self.varies_args {
            other_args::judge_variations(trial, output)?;
        }
        let proof = self.proves.then(|| proofs::judge_by_proof(trial, output)).transpose()?;
        Ok(Success { executed, written: Some(output.instruction_count() as u64), proof })
    }

    /// The flags that make these demands, each after a space.
    pub(super) fn flags(&self) -> String {
        let mut flags: String = self.requirements.iter().map(|it| format!(" --require {}", spelling(it))).collect();
        flags.extend(self.varies_args.then_some(" --vary-args"));
        flags.extend(self.proves.then_some(" --prove"));
        flags
    }
}

impl Shell {
    /// Pipes the program through a pass, and gives what it wrote: a program, and its standard error.
    pub fn transform(&self, case: &Case) -> Result<(Program, String), Rejection> {
        let (text, stderr) = filter("pass", self, case)?;
        match Program::from_json(&text) {
            Ok(program) => Ok((program, stderr)),
            Err(error) => {
                let mut fault = unwrapped_fold(&text).unwrap_or_else(|| not_a_program(text, &error));
                fault.detail += &excerpt(&stderr);
                Err(fault.into())
            }
        }
    }
}

fn not_a_program(text: String, error: &Error) -> Fault {
    Fault::new(FaultKind::InvalidJson, unreadable(&text, error)).caused_by(Written::Other(text, error.position()))
}

/// The fault of JSON that would be a program, but for an `int` literal that needs more than 64 bits. A folder gives
/// those if it is written in a language with unbounded integers.
fn unwrapped_fold(json: &str) -> Option<Fault> {
    // Read as a number, the literal would be refused or rounded. As a string, it passes for one of a home-made type.
    let mut pieces = json.split("\"value\"");
    let (mut readable, mut oversized) = (pieces.next()?.to_string(), Vec::new());
    for piece in pieces {
        let value = piece.trim_start().strip_prefix(':').unwrap_or("").trim_start();
        let number = value.split([',', '}']).next().unwrap_or("").trim_end();
        let digits = number.strip_prefix('-').unwrap_or(number);
        readable += "\"value\"";
        if digits.len() > 18 && digits.bytes().all(|byte| byte.is_ascii_digit()) && number.parse::<i64>().is_err() {
            readable += &piece.replacen(number, &format!("\"{number}\""), 1);
            oversized.push(number);
        } else {
            readable += piece;
        }
    }
    let program = Program::from_json(&readable).ok()?;
    let mut instructions = program.functions.iter().flat_map(|it| it.instructions().map(move |line| (&it.name, line)));
    let (function, culprit, number) = instructions.find_map(|(function, line)| match (&line.value, &line.ty) {
        (Some(Literal::Custom(value)), Some(Type::Int)) => {
            Some((function, line, value.as_str().filter(|it| oversized.contains(it))?))
        }
        _ => None,
    })?;
    let unquoted = |text: String| oversized.iter().fold(text, |text, it| text.replace(&format!("\"{it}\""), it));
    let detail = format!(
        "`{}` in @{function} is out of range for `int`, which has 64 bits\n\
         this looks like a fold that did not wrap: Bril's arithmetic gives {}",
        unquoted(culprit.to_string()),
        wrapped(number)
    );
    let written = Written::AlmostProgram(unquoted(program.to_string()));
    Some(Fault::new(FaultKind::InvalidJson, detail).signed("literal").caused_by(written))
}

/// A decimal integer of any length, modulo 2^64.
fn wrapped(number: &str) -> i64 {
    let digits = number.chars().filter_map(|letter| letter.to_digit(10));
    let magnitude = digits.fold(0_i64, |value, digit| value.wrapping_mul(10).wrapping_add(digit.into()));
    if number.starts_with('-') { magnitude.wrapping_neg() } else { magnitude }
}
