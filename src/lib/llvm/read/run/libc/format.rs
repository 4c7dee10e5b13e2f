//! The formats of `printf`, as the C standard defines them and glibc spells infinity and null.

use super::{Arguments, DOUBLE, INT, LONG, PTR, Process};
use crate::llvm::read::module::sign_extend;
use crate::llvm::read::run::failure::Stop;
use crate::llvm::read::run::memory::{Memory, advance};
use crate::llvm::read::run::word::{Word, mask};
use crate::llvm::read::types::TypeId;

/// The greatest width or precision of a number.
const MAX_FIELD: usize = 50_000;

/// Where the next argument of a format is.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    /// At this position among the arguments of the call.
    Call(Arguments<'a>, usize),
    /// In the 8-byte slot at this address, where its type is not known.
    Memory(Word),
}

pub(super) fn format(process: &Process, format: Word, source: Source) -> Result<Vec<u8>, Stop> {
    let (memory, long_bits) = (&process.memory, process.target.long_bits());
    let mut formatter =
        Formatter { memory, long_bits, source, rest: memory.string(format)?, output: Vec::with_capacity(64) };
    while let Some(byte) = formatter.take(|_| true) {
        if byte == b'%' {
            formatter.conversion()?;
        } else {
            formatter.output.push(byte);
        }
    }
    Ok(formatter.output)
}

#[derive(Default)]
struct Field {
    left_justify: bool,
    zero_pad: bool,
    alternate: bool,
    /// What goes before a number that is not negative.
    plus: &'static str,
    width: usize,
    precision: Option<usize>,
}

struct Formatter<'f> {
    memory: &'f Memory,
    long_bits: u32,
    source: Source<'f>,
    rest: &'f [u8],
    output: Vec<u8>,
}

impl Formatter<'_> {
    /// Handles what follows a `%`.
    fn conversion(&mut self) -> Result<(), Stop> {
        let start = self.rest;
        let mut field = self.field()?;
        let modifiers = self.rest.iter().take_while(|byte| b"hljztL".contains(byte)).count();
        let (modifier, rest) = self.rest.split_at(modifiers);
        self.rest = rest;
        let letter = self.take(|_| true).unwrap_or(0);
        let spelling = &start[..start.len() - self.rest.len()];
        let unsupported = || Stop::unsupported(format_args!("the format `%{}`", spelling.escape_ascii()));
        if field.width > MAX_FIELD || (letter != b's' && field.precision > Some(MAX_FIELD)) {
            return Err(unsupported());
        }
        match (letter, modifier) {
            (b'%', b"") => self.output.push(b'%'),
            (b'd' | b'i' | b'u' | b'o' | b'x' | b'X', _) => {
                let (ty, width) = match modifier {
                    b"hh" => (INT, 8),
                    b"h" => (INT, 16),
                    b"" => (INT, 32),
                    b"l" => (TypeId::int(self.long_bits), self.long_bits),
                    b"ll" | b"j" | b"z" | b"t" => (LONG, 64),
                    _ => return Err(unsupported()),
                };
                let bits = self.argument(ty)?.bits & mask(width);
                self.integer(field, letter, bits, width);
            }
            (b'f' | b'F' | b'e' | b'E' | b'g' | b'G', b"" | b"l") => {
                let number = f64::from_bits(self.argument(DOUBLE)?.bits);
                let mut digits = float_digits(number.abs(), letter.to_ascii_lowercase(), &field);
                if letter.is_ascii_uppercase() {
                    digits.make_ascii_uppercase();
                }
                field.zero_pad &= number.is_finite();
                self.pad(&field, if number.is_sign_negative() { "-" } else { field.plus }, digits.as_bytes());
            }
            (b'c', b"") => {
                let byte = self.argument(INT)?.bits as u8;
                self.pad_text(field, &[byte]);
            }
            (b's', b"") => {
                let limit = field.precision.map_or(u64::MAX, |limit| limit as u64);
                let text = self.memory.read_until(self.argument(PTR)?, 0, limit)?;
                self.pad_text(field, text);
            }
            (b'p', b"") => match self.argument(PTR)?.bits {
                0 => self.pad_text(field, b"(nil)"),
                address => self.integer(Field { alternate: true, ..field }, b'x', address, 64),
            },
            _ => return Err(unsupported()),
        }
        Ok(())
    }

    /// Reads the flags, width and precision.
    fn field(&mut self) -> Result<Field, Stop> {
        let mut field = Field::default();
        while let Some(flag) = self.take(|byte| b"-0#+ ".contains(&byte)) {
            match flag {
                b'-' => field.left_justify = true,
                b'0' => field.zero_pad = true,
                b'#' => field.alternate = true,
                b'+' => field.plus = "+",
                _ if field.plus.is_empty() => field.plus = " ",
                _ => {}
            }
        }
        let width = self.count()?;
        field.left_justify |= width < 0;
        field.width = width.unsigned_abs() as usize;
        if self.take(|byte| byte == b'.').is_some() {
            field.precision = self.count()?.try_into().ok();
        }
        Ok(field)
    }

    /// Digits, or a `*` that stands for an argument.
    fn count(&mut self) -> Result<i32, Stop> {
        if self.take(|byte| byte == b'*').is_some() {
            return Ok(self.argument(INT)?.bits as i32);
        }
        let mut count = 0_i32;
        while let Some(digit) = self.take(|byte| byte.is_ascii_digit()) {
            count = count.saturating_mul(10).saturating_add((digit - b'0').into());
        }
        Ok(count)
    }

    fn take(&mut self, wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let (&first, rest) = self.rest.split_first().filter(|(first, _)| wanted(**first))?;
        self.rest = rest;
        Some(first)
    }

    fn argument(&mut self, ty: TypeId) -> Result<Word, Stop> {
        match self.source {
            Source::Memory(slot) => {
                self.source = Source::Memory(advance(slot, 8));
                let word = self.memory.load(slot, if ty == INT { 4 } else { 8 }, true)?;
                word.defined("an argument of a format").and(Ok(word))
            }
            Source::Call(arguments, position) => {
                self.source = Source::Call(arguments, position + 1);
                match arguments.types.get(position) {
                    Some(&found) if found == ty => Ok(arguments[position]),
                    Some(_) => Err(Stop::undefined(format_args!(
                        "argument {} does not have the type that the format needs",
                        position + 1
                    ))),
                    None => Err(Stop::undefined("the format needs more arguments than there are")),
                }
            }
        }
    }

    fn integer(&mut self, mut field: Field, letter: u8, bits: u64, width: u32) {
        let signed = sign_extend(bits, width);
        let prefixed = field.alternate && bits != 0;
        let (prefix, mut digits) = match letter {
            b'u' => ("", bits.to_string()),
            b'o' => ("", format!("{bits:o}")),
            b'x' => (if prefixed { "0x" } else { "" }, format!("{bits:x}")),
            b'X' => (if prefixed { "0X" } else { "" }, format!("{bits:X}")),
            _ => (if signed < 0 { "-" } else { field.plus }, signed.unsigned_abs().to_string()),
        };
        if let Some(precision) = field.precision {
            digits = format!("{:0>precision$}", digits.trim_start_matches('0'));
            field.zero_pad = false;
        }
        if letter == b'o' && field.alternate && !digits.starts_with('0') {
            digits.insert(0, '0');
        }
        self.pad(&field, prefix, digits.as_bytes());
    }

    fn pad_text(&mut self, field: Field, text: &[u8]) {
        self.pad(&Field { zero_pad: false, ..field }, "", text);
    }

    fn pad(&mut self, field: &Field, prefix: &str, body: &[u8]) {
        let padding = field.width.saturating_sub(prefix.len() + body.len());
        let (before, zeros, after) = match (field.left_justify, field.zero_pad) {
            (true, _) => (0, 0, padding),
            (false, true) => (0, padding, 0),
            (false, false) => (padding, 0, 0),
        };
        self.output.extend(std::iter::repeat_n(b' ', before));
        self.output.extend(prefix.as_bytes());
        self.output.extend(std::iter::repeat_n(b'0', zeros));
        self.output.extend(body);
        self.output.extend(std::iter::repeat_n(b' ', after));
    }
}

/// A number that is not negative, in the style `f`, `e` or `g`.
fn float_digits(number: f64, style: u8, field: &Field) -> String {
    if !number.is_finite() {
        return if number.is_nan() { "nan" } else { "inf" }.into();
    }
    let fixed = |decimals: usize| (format!("{number:.decimals$}"), None);
    let scientific = |decimals: usize| {
        let text = format!("{number:.decimals$e}");
        let (mantissa, exponent) = text.split_once('e').expect("the format has an exponent");
        (mantissa.to_owned(), exponent.parse::<isize>().ok())
    };
    let precision = field.precision.unwrap_or(6);
    let (mut digits, exponent) = match style {
        b'f' => fixed(precision),
        b'e' => scientific(precision),
        _ => match scientific(precision.max(1) - 1) {
            (_, Some(exponent)) if (-4..precision.max(1) as isize).contains(&exponent) => {
                fixed((precision.max(1) as isize - 1 - exponent) as usize)
            }
            scientific => scientific,
        },
    };
    if field.alternate && !digits.contains('.') {
        digits.push('.');
    } else if !field.alternate && style == b'g' && digits.contains('.') {
        digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
    }
    match exponent {
        Some(exponent) => format!("{digits}e{exponent:+03}"),
        None => digits,
    }
}
