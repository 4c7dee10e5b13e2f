//! How values print, and when the printed bytes are handed to the writer.

use std::io::Write;

use super::tag::Tag;
use super::trap::Trap;
use super::value::TaggedValue;
use crate::ir::Constant;

const BATCH_BYTES: usize = 1 << 16;

/// A program that prints slowly would take too long to fill a batch, so a line also goes out if this many
/// instructions have run since the last one did.
const PATIENCE: u64 = 1 << 23;

pub struct Output<'a> {
    writer: &'a mut (dyn Write + Send),
    pending: Vec<u8>,
    line_buffered: bool,
    /// The instruction count from which the next line is flushed.
    due: u64,
}

impl<'a> Output<'a> {
    pub fn new(writer: &'a mut (dyn Write + Send), line_buffered: bool) -> Self {
        Self { writer, pending: Vec::new(), line_buffered, due: if line_buffered { 0 } else { PATIENCE } }
    }

    /// One value of a `print`, and the space or line end that follows it.
    #[inline]
    pub fn print(&mut self, value: TaggedValue, ends_line: bool, count: u64) -> Result<(), Trap> {
        write_value(&mut self.pending, value);
        self.end_value(ends_line, count)
    }

    /// The same for a head and a payload. Most of what programs print is integers, so those take no detour.
    #[inline(always)]
    pub fn print_pair(&mut self, pair: [u64; 2], ends_line: bool, count: u64) -> Result<(), Trap> {
        if pair[0] != Tag::Int.head() {
            return self.print(TaggedValue::from_pair(pair), ends_line, count);
        }
        write_int(&mut self.pending, pair[1] as i64);
        self.end_value(ends_line, count)
    }

    /// Prints an integer of one or two digits, if that needs no allocation and no flush. Says whether it did.
    #[cfg(feature = "jit")]
    #[inline(always)]
    pub fn print_if_quick(&mut self, [head, number]: [u64; 2], ends_line: bool, count: u64) -> bool {
        let is_quick = head == Tag::Int.head()
            && number < 100
            && count < self.due
            && self.pending.len() < BATCH_BYTES - 4
            && self.pending.capacity() - self.pending.len() >= 3;
        let (digits, end) = (number as u8, if ends_line { b'\n' } else { b' ' });
        match digits {
            _ if !is_quick => {}
            0..10 => self.pending.extend_from_slice(&[b'0' + digits, end]),
            _ => self.pending.extend_from_slice(&[b'0' + digits / 10, b'0' + digits % 10, end]),
        }
        is_quick
    }

    #[inline(always)]
    fn end_value(&mut self, ends_line: bool, count: u64) -> Result<(), Trap> {
        self.put_byte(if ends_line { b'\n' } else { b' ' }, count)
    }

    #[inline(always)]
    pub fn put_byte(&mut self, byte: u8, count: u64) -> Result<(), Trap> {
        self.pending.push(byte);
        if self.pending.len() >= BATCH_BYTES || (count >= self.due && (byte == b'\n' || !self.line_buffered)) {
            self.due = if self.line_buffered { 0 } else { count + PATIENCE };
            return self.flush();
        }
        Ok(())
    }

    #[cold]
    pub fn flush(&mut self) -> Result<(), Trap> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let written = self.writer.write_all(&self.pending).and_then(|()| self.writer.flush());
        self.pending.clear();
        written.map_err(Trap::Output)
    }
}

#[inline(always)]
fn write_int(text: &mut Vec<u8>, number: i64) {
    match number {
        0..=9 => text.push(b'0' + number as u8),
        _ => text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
    }
}

pub fn write_value(text: &mut Vec<u8>, value: TaggedValue) {
    match value {
        TaggedValue::Plain(Constant::Int(number)) => write_int(text, number),
        TaggedValue::Plain(Constant::Bool(truth)) => text.extend(if truth { &b"true"[..] } else { b"false" }),
        TaggedValue::Plain(Constant::Float(number)) => text.extend(float_text(number).as_bytes()),
        TaggedValue::Plain(Constant::Char(character)) => text.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        TaggedValue::Pointer(pointer) => {
            text.extend(format!("ptr({}{:+})", pointer.region(), pointer.offset).as_bytes())
        }
        TaggedValue::Undef => text.extend(b"undef"),
    }
}

fn float_text(number: f64) -> String {
    if number.is_nan() {
        "NaN".into()
    } else if number.is_infinite() {
        if number < 0.0 { "-Infinity" } else { "Infinity" }.into()
    } else if number == 0.0 || number.abs().log10().abs() < 10.0 {
        format!("{number:.17}")
    } else if number.abs() < 1.0 {
        format!("{number:.17e}")
    } else {
        format!("{number:.17e}").replace('e', "e+")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_print_as_brili_prints_them() {
        let cases = [
            (0.1, "0.10000000000000001"),
            (-0.0, "-0.00000000000000000"),
            (9999999999.0, "9999999999.00000000000000000"),
            (1e10, "1.00000000000000000e+10"),
            (-1e-10, "-1.00000000000000004e-10"),
            (f64::NEG_INFINITY, "-Infinity"),
            (-f64::NAN, "NaN"),
        ];
        for (number, text) in cases {
            assert_eq!(float_text(number), text);
        }
    }

    #[test]
    fn a_line_waits_unless_it_is_overdue_or_lines_are_wanted_at_once() {
        let written = |line_buffered, count| {
            let mut sink = Vec::new();
            Output::new(&mut sink, line_buffered).print(TaggedValue::Plain(Constant::Int(12)), true, count).unwrap();
            sink
        };
        assert_eq!(written(false, 1), b"");
        assert_eq!(written(false, PATIENCE), b"12\n");
        assert_eq!(written(true, 1), b"12\n");
    }
}
