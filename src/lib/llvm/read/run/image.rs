//! Memory as a program finds it at the start, and the values of constants.

use cranelift_entity::PrimaryMap;

use super::arithmetic;
use super::failure::Stop;
use super::memory::{Kind, Memory, advance};
use super::word::{Cause, Word};
use crate::llvm::read::instruction::{CastOp, Flags};
use crate::llvm::read::module::{ConstantId, ConstantKind, FunctionId, GlobalId, Module};

pub(super) struct Image<'m> {
    module: &'m Module,
    /// The value of each scalar constant. For a uniform aggregate, the value of all its scalars.
    values: PrimaryMap<ConstantId, Word>,
}

impl<'m> Image<'m> {
    /// Gives every function and global an address, and the globals their first contents.
    pub fn load(module: &'m Module, memory: &mut Memory) -> Result<Self, Stop> {
        let functions = module.functions.keys().map(|id| memory.allocate(Kind::Function(id), 0));
        let functions: PrimaryMap<FunctionId, Word> = functions.collect::<Result<_, _>>()?;
        let globals = module.globals.values().map(|global| match (global.initializer, global.name.as_str()) {
            (Some(_), _) => memory.allocate(Kind::Global, module.types.size(global.ty)),
            (None, "stdout") => stream(1, memory),
            (None, "stderr") => stream(2, memory),
            (None, _) => memory.allocate(Kind::External, 0),
        });
        let globals: PrimaryMap<GlobalId, Word> = globals.collect::<Result<_, _>>()?;

        let mut values = PrimaryMap::new();
        let width = |id: ConstantId| module.constants[id].ty.scalar_bits().unwrap_or(64);
        for (id, constant) in module.constants.iter() {
            values.push(match constant.kind {
                ConstantKind::Int(bits) | ConstantKind::Float(bits) => Word::new(bits),
                ConstantKind::Null | ConstantKind::Zero => Word::new(0),
                ConstantKind::Undef | ConstantKind::Bytes(_) | ConstantKind::Aggregate(_) => Word::UNDEF,
                ConstantKind::Poison => Word::poison(Cause::Constant),
                ConstantKind::Global(global) => globals[global],
                ConstantKind::Function(function) => functions[function],
                ConstantKind::Offset { base, bytes } => advance(values[base], bytes as u64),
                ConstantKind::Cast { op, value } => {
                    arithmetic::cast(op, Flags::NONE, width(value), width(id), values[value])
                }
                ConstantKind::Binary { op, left, right } => {
                    arithmetic::binary(op, Flags::NONE, width(id), values[left], values[right])?
                }
            });
        }
        let image = Self { module, values };
        for (id, global) in module.globals.iter() {
            let Some(initializer) = global.initializer else { continue };
            // Padding in a global is zero.
            memory.fill(globals[id], module.types.size(global.ty), Word::new(0))?;
            image.write(initializer, globals[id], memory)?;
            if global.constant {
                memory.seal(globals[id]);
            }
        }
        Ok(image)
    }

    /// Appends each scalar of a constant that is used as a value.
    pub fn flatten(&self, id: ConstantId, scalars: &mut Vec<Word>) {
        let constant = &self.module.constants[id];
        match &constant.kind {
            ConstantKind::Bytes(bytes) => scalars.extend(bytes.iter().map(|&byte| Word::new(byte.into()))),
            ConstantKind::Aggregate(members) => members.iter().for_each(|&member| self.flatten(member, scalars)),
            _ => scalars.extend((0..self.module.types.scalar_count(constant.ty)).map(|_| self.values[id])),
        }
    }

    /// Writes a constant over zeros, which will do for `undef`.
    fn write(&self, id: ConstantId, place: Word, memory: &mut Memory) -> Result<(), Stop> {
        let (constant, types) = (&self.module.constants[id], &self.module.types);
        if let ConstantKind::Cast { op: CastOp::Trunc, value } = constant.kind {
            memory.distances.insert(place.bits, self.values[value].bits);
        }
        match &constant.kind {
            ConstantKind::Zero | ConstantKind::Undef => Ok(()),
            ConstantKind::Poison => memory.fill(place, types.store_size(constant.ty), self.values[id]),
            ConstantKind::Bytes(bytes) => memory.write(place, bytes),
            ConstantKind::Aggregate(members) => {
                let offsets = (0..).map_while(|index| types.member(constant.ty, index));
                offsets
                    .zip(members)
                    .try_for_each(|((offset, _), &member)| self.write(member, advance(place, offset), memory))
            }
            _ => memory.store(place, types.store_size(constant.ty) as usize, self.values[id]),
        }
    }
}

/// A variable that points to the `FILE` with this descriptor.
fn stream(descriptor: u8, memory: &mut Memory) -> Result<Word, Stop> {
    let (variable, file) = (memory.allocate(Kind::Global, 8)?, memory.allocate(Kind::Stream(descriptor), 0)?);
    memory.store(variable, 8, file)?;
    Ok(variable)
}

/// `argc`, `argv` and an empty environment.
pub(super) fn main_arguments(argv: &[&str], memory: &mut Memory) -> Result<[Word; 3], Stop> {
    let count = argv.len() as u64;
    let list = memory.allocate(Kind::Global, 8 * (count + 1))?;
    for (index, argument) in (0..).zip(argv) {
        let string = memory.allocate(Kind::Global, argument.len() as u64 + 1)?;
        memory.write(string, &[argument.as_bytes(), b"\0"].concat())?;
        memory.store(advance(list, 8 * index), 8, string)?;
    }
    let end = advance(list, 8 * count);
    memory.store(end, 8, Word::new(0))?;
    Ok([Word::new(count), list, end])
}
