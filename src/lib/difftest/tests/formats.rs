//! Properties of the two formats: any program survives a round trip, and no input makes a parser panic.

use serde_json::json;

use crate::difftest::{Feature, Features, Random, generate};
use crate::syntax::{Code, Function, Import, ImportedFunction, Instruction, Literal, Name, Parameter, Program, Type};

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "x", "v1", "const", "true", "false", "nullptr", "from", "import", "as", "struct", "int", "ptr", "ret", "label", "0", "1e5",
    "-", ".", "@", "%", "_", " ", "\t", "\n", "\r", "\0", "\"", "'", "\\", "\\u", "#", ";", ":", "=", ",", "<", ">", "{", "}",
    "[", "]", "(", ")", "é", "🦀", "\u{feff}", "\u{2028}", "null", "1e999", "99999999999999999999", "ptr<", "{\"ptr\":",
];

fn name(random: &mut Random) -> Name {
    (0..random.pick(&[0, 1, 1, 1, 1, 2, 3])).map(|_| random.pick(FRAGMENTS)).collect::<String>().into()
}

fn several<T>(random: &mut Random, most: usize, make: fn(&mut Random) -> T) -> Vec<T> {
    (0..random.below(most + 1)).map(|_| make(random)).collect()
}

fn ty(random: &mut Random) -> Type {
    let customs = [json!("bytes"), json!("a b"), json!({ "vec": "int" })].map(|json| Type::Custom(Box::new(json)));
    let innermost = random.pick(&[&[Type::Int, Type::Bool, Type::Float, Type::Char, Type::Any][..], &customs].concat());
    (0..random.pick(&[0, 0, 1, 3])).fold(innermost, |ty, _| ty.pointer_to())
}

/// Any finite float, of any bit pattern.
fn float(random: &mut Random) -> f64 {
    let special = random.pick(&[0.0, -0.0, 1.0, 1e15, 1e16, 1e21, 5e-324, f64::MAX, 2f64.powi(63), -(2f64.powi(63))]);
    Some(f64::from_bits(random.bits())).filter(|number| number.is_finite() && random.chance(85)).unwrap_or(special)
}

fn constant(random: &mut Random) -> Instruction {
    let (ty, value) = match random.below(7) {
        0 => (Type::Int, Literal::Int(random.bits() as i64 >> random.below(64))),
        1 => (Type::Int, Literal::Int(random.pick(&[i64::MIN, i64::MAX, 0]))),
        2 => (Type::Float, Literal::Int(random.between(-9, 9))),
        3 => (Type::Bool, Literal::Bool(random.chance(50))),
        4 => {
            let limit = random.pick(&[0x80, 0x80, 0x800, 0x11_0000]);
            (Type::Char, Literal::Char(char::from_u32(random.below(limit) as u32).unwrap_or('\'')))
        }
        _ => (Type::Float, Literal::Float(float(random))),
    };
    Instruction { ty: random.chance(85).then_some(ty), ..Instruction::constant(name(random), Type::Any, value) }
}

fn code(random: &mut Random) -> Code {
    match (random.below(5), name(random)) {
        (0, label) => Code::label(label),
        (1 | 2, op) if op != "const" => {
            let dest = random.chance(60).then(|| name(random));
            let ty = (dest.is_some() && random.chance(80)).then(|| ty(random));
            let [args, funcs, labels] = [3, 1, 2].map(|most| several(random, most, name));
            Instruction { op, dest, ty, args, funcs, labels, ..Instruction::default() }.into()
        }
        _ => constant(random).into(),
    }
}

/// A program that need not make sense, of anything that both formats can hold.
fn any_program(random: &mut Random) -> Program {
    let function = |random: &mut Random| Function {
        name: name(random),
        args: several(random, 3, |random| Parameter::new(name(random), ty(random))),
        return_type: random.chance(50).then(|| ty(random)),
        instrs: several(random, 12, code),
        ..Function::default()
    };
    let import = |random: &mut Random| {
        let alias = random.chance(50).then(|| name(random));
        let functions = vec![ImportedFunction { name: name(random), alias, ..ImportedFunction::default() }];
        Import { path: name(random).to_string(), functions, ..Import::default() }
    };
    Program { functions: several(random, 3, function), imports: several(random, 1, import), ..Program::default() }
}

/// `Debug` tells `-0.0` from `0.0`, as `==` does not.
#[track_caller]
fn assert_reads_back(program: &Program, written: &str, read: fn(&str) -> Result<Program, crate::Error>) {
    let read_back = read(written).unwrap_or_else(|error| panic!("{error}\n{written}"));
    assert_eq!(format!("{read_back:?}"), format!("{program:?}"), "{written}");
}

#[test]
fn any_program_survives_both_formats() {
    for index in 0..1500 {
        let program = any_program(&mut Random::new(0, index));
        assert_reads_back(&program, &program.to_string(), Program::from_text);
        assert_reads_back(&program, &program.to_json(), Program::from_json);
    }
}

fn mutate(text: &str, random: &mut Random) -> String {
    let mut text = text.to_string();
    for _ in 0..random.between(1, 3) {
        let start = text.floor_char_boundary(random.below(text.len() + 1));
        let end = text.floor_char_boundary(start + random.pick(&[0, 1, 1, 2, 8, 60]));
        let replacement = match random.below(8) {
            0 => text[start..end].repeat(2),
            1 => random.pick(FRAGMENTS).repeat(300),
            2 => String::new(),
            3 => {
                text.truncate(start);
                continue;
            }
            _ => random.pick(FRAGMENTS).into(),
        };
        text.replace_range(start..end, &replacement);
    }
    text
}

#[test]
fn damaged_input_is_read_or_refused_but_never_a_panic() {
    let (mut read, mut refused) = (0, 0);
    for index in 0..120 {
        let random = &mut Random::new(1, index);
        let program = if index % 8 == 0 {
            generate(1, index, Features::of(&[Feature::All])).program
        } else {
            any_program(random)
        };
        let (text, json) = (program.to_string(), program.to_json());
        for _ in 0..25 {
            let (text, json) = (mutate(&text, random), mutate(&json, random));
            for (input, result) in
                [(&text, Program::from_text_with_positions(&text)), (&json, Program::from_json(&json))]
            {
                match result {
                    Ok(program) => {
                        assert_reads_back(&program, &program.to_json(), Program::from_json);
                        read += 1;
                    }
                    Err(error) => {
                        let row = error.position().unwrap_or_else(|| panic!("`{error}` has no place in:\n{input}")).row;
                        assert!((1..=input.split('\n').count()).contains(&(row as usize)), "{error}\n{input}");
                        refused += 1;
                    }
                }
            }
        }
    }
    assert!(read > 300 && refused > 300, "{read} were read and {refused} refused");
}
