//! How `strtoll` and `strtod` read the longest number at the start of a string.

#[derive(Debug, Default, PartialEq)]
pub(super) struct Scanned {
    pub bits: u64,
    /// How many bytes were read: none if there was no number.
    pub length: usize,
    pub out_of_range: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Syntax {
    is_signed: bool,
    /// `0b` marks a binary number.
    is_c23: bool,
}

impl Syntax {
    pub const SIGNED: Self = Self { is_signed: true, is_c23: false };
    pub const UNSIGNED: Self = Self { is_signed: false, is_c23: false };

    pub fn c23(self) -> Self {
        Self { is_c23: true, ..self }
    }
}

pub(super) fn decimal(text: &[u8]) -> Scanned {
    integer(text, 10, Syntax::SIGNED)
}

/// `base` is 2 to 36, or 0 to let a prefix choose.
pub(super) fn integer(text: &[u8], base: u32, syntax: Syntax) -> Scanned {
    let (negative, rest) = sign(text);
    let marked = |prefix, base| strip(rest, prefix).filter(|digits| count_digits(digits, base) > 0);
    let (base, rest) = match base {
        0 | 16 if let Some(digits) = marked("0x", 16) => (16, digits),
        0 | 2 if let Some(digits) = marked("0b", 2).filter(|_| syntax.is_c23) => (2, digits),
        0 => (if rest.starts_with(b"0") { 8 } else { 10 }, rest),
        _ => (base, rest),
    };
    let (digits, rest) = rest.split_at(count_digits(rest, base));
    if digits.is_empty() {
        return Scanned::default();
    }
    let exact = value_of(digits, base) * if negative { -1 } else { 1 };
    let clamped = match syntax.is_signed {
        true => exact.clamp(i64::MIN.into(), i64::MAX.into()),
        false if exact.abs() > u64::MAX.into() => u64::MAX.into(),
        false => exact,
    };
    Scanned { bits: clamped as u64, length: text.len() - rest.len(), out_of_range: clamped != exact }
}

pub(super) fn double(text: &[u8]) -> Scanned {
    let (negative, unsigned) = sign(text);
    let (magnitude, rest, out_of_range) = if let Some(rest) = strip(unsigned, "inf") {
        (f64::INFINITY, strip(rest, "inity").unwrap_or(rest), false)
    } else if let Some(rest) = strip(unsigned, "nan") {
        let payload =
            |rest: &[u8]| rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
        (f64::NAN, strip(rest, "(").and_then(|inner| strip(&inner[payload(inner)..], ")")).unwrap_or(rest), false)
    } else if let Some(literal) = strip(unsigned, "0x").and_then(|rest| Literal::read(rest, 16, "p")) {
        let (magnitude, exact) = literal.hexadecimal();
        (magnitude, literal.rest, magnitude.is_infinite() || !(magnitude.is_normal() || exact))
    } else if let Some(literal) = Literal::read(unsigned, 10, "e") {
        let spelling = String::from_utf8_lossy(&unsigned[..unsigned.len() - literal.rest.len()]);
        let magnitude: f64 = spelling.parse().expect("the digits were checked");
        (magnitude, literal.rest, !magnitude.is_normal() && literal.digits().any(|digit| digit != 0))
    } else {
        return Scanned::default();
    };
    Scanned { bits: magnitude.to_bits() | u64::from(negative) << 63, length: text.len() - rest.len(), out_of_range }
}

/// Digits with an optional point and exponent.
struct Literal<'t> {
    whole: &'t [u8],
    fraction: &'t [u8],
    exponent: i128,
    rest: &'t [u8],
}

impl<'t> Literal<'t> {
    fn read(text: &'t [u8], base: u32, marker: &str) -> Option<Self> {
        let (whole, rest) = text.split_at(count_digits(text, base));
        let (fraction, rest) = strip(rest, ".").map_or((&[][..], rest), |rest| rest.split_at(count_digits(rest, base)));
        let mut literal = Self { whole, fraction, exponent: 0, rest };
        if let Some(signed) = strip(rest, marker) {
            let unsigned = strip(signed, "-").or(strip(signed, "+")).unwrap_or(signed);
            let (digits, rest) = unsigned.split_at(count_digits(unsigned, 10));
            if !digits.is_empty() {
                literal.exponent = value_of(digits, 10) * if signed.starts_with(b"-") { -1 } else { 1 };
                literal.rest = rest;
            }
        }
        (whole.len() + fraction.len() > 0).then_some(literal)
    }

    fn digits(&self) -> impl Iterator<Item = u32> {
        self.whole.iter().chain(self.fraction).filter_map(|&byte| char::from(byte).to_digit(16))
    }

    /// The nearest `double`, and whether it is exact.
    fn hexadecimal(&self) -> (f64, bool) {
        let (mut mantissa, mut exponent) = (0_u128, self.exponent - 4 * self.fraction.len() as i128);
        for digit in self.digits() {
            if mantissa < 1 << 64 {
                mantissa = mantissa << 4 | u128::from(digit);
            } else {
                // Digits this far down only break ties.
                mantissa |= u128::from(digit != 0);
                exponent += 4;
            }
        }
        let Some(top) = mantissa.checked_ilog2() else { return (0.0, true) };
        // The weight of the last of the 53 bits that are kept, as a power of two.
        let unit = (exponent + i128::from(top) - 52).max(-1074);
        let dropped = (unit - exponent).min(100);
        let (kept, lost) =
            if dropped <= 0 { (mantissa << -dropped, 0) } else { (mantissa >> dropped, mantissa << (128 - dropped)) };
        let rounded = kept + u128::from(lost > 1 << 127 || (lost == 1 << 127 && kept % 2 == 1));
        // The leading bit of the mantissa carries into the exponent field.
        let bits = (((unit + 1074).min(2047) as u128) << 52) + rounded;
        (f64::from_bits(bits.min(f64::INFINITY.to_bits().into()) as u64), lost == 0)
    }
}

/// Passes white space and a sign, and tells whether that is a minus.
fn sign(text: &[u8]) -> (bool, &[u8]) {
    match &text[text.iter().take_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).count()..] {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] | rest => (false, rest),
    }
}

/// What follows a prefix in either case.
fn strip<'t>(text: &'t [u8], prefix: &str) -> Option<&'t [u8]> {
    text.split_at_checked(prefix.len())
        .filter(|(start, _)| start.eq_ignore_ascii_case(prefix.as_bytes()))
        .map(|(_, rest)| rest)
}

fn count_digits(text: &[u8], base: u32) -> usize {
    text.iter().take_while(|&&byte| char::from(byte).is_digit(base)).count()
}

/// The value of some digits, or 2^64 if it is more.
fn value_of(digits: &[u8], base: u32) -> i128 {
    let digits = digits.iter().filter_map(|&byte| char::from(byte).to_digit(base));
    digits.fold(0, |value, digit| (value * i128::from(base) + i128::from(digit)).min(1 << 64))
}
