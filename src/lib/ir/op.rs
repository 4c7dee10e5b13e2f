//! The table of operations: one row gives an operation's name, its types, what it reads and writes besides variables,
//! and whether it can fail.
//!
//! Passes ask the table, and keep no list of opcodes of their own. So once a new row is filled in truthfully, dead
//! code elimination, code motion and value numbering all treat the operation rightly.

use crate::syntax::suggestion::{did_you_mean, missing_sigil};
use crate::syntax::{Instruction, Type};

/// The type of an operand or result in the table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slot {
    Int,
    Bool,
    Float,
    Char,
    /// Any type, but the same throughout the row.
    T,
    /// A pointer to `T`.
    PtrT,
}

impl Slot {
    /// The type that the slot stands for, given what `T` is.
    pub fn resolve(self, t: Option<&Type>) -> Option<Type> {
        match self {
            Self::Int => Some(Type::Int),
            Self::Bool => Some(Type::Bool),
            Self::Float => Some(Type::Float),
            Self::Char => Some(Type::Char),
            Self::T => t.cloned(),
            Self::PtrT => t.cloned().map(Type::pointer_to),
        }
    }

    /// What `T` must be for the slot to hold `ty`, if that says anything about it.
    pub fn bind(self, ty: &Type) -> Option<&Type> {
        match self {
            Self::T => Some(ty),
            Self::PtrT => ty.pointee(),
            _ => None,
        }
    }
}

/// One row of the table.
#[derive(Debug)]
pub struct OpInfo {
    pub name: &'static str,
    /// `None` where the number and types depend on the instruction, as for `print` and `call`.
    pub operands: Option<&'static [Slot]>,
    /// `None` for an operation with no result, and for `call`, whose callee decides.
    pub result: Option<Slot>,
    pub labels: usize,
    /// Its result depends on what the heap holds, so the same operands may give another one later.
    pub reads_memory: bool,
    /// It can change what a `load` through some existing pointer does, by storing or by freeing.
    pub writes_memory: bool,
    /// It can make or free a region.
    pub changes_regions: bool,
    /// It can write to standard output, or choose the exit status.
    pub writes_output: bool,
    /// It bears on which instruction runs next, other than by failing.
    pub moves_control: bool,
    /// Any of the four above: it matters even if its result does not.
    pub has_effect: bool,
    /// Control never reaches the instruction after it in the text, so it ends its block.
    pub is_terminator: bool,
    /// It can end a well-typed run with an error.
    pub can_fail: bool,
    pub is_commutative: bool,
    /// It is ours, and Bril's own tools do not know it.
    pub is_extension: bool,
}

/// The row of an operation that has a result. Until a modifier says otherwise, it does nothing else.
const fn value(name: &'static str, operands: &'static [Slot], result: Slot) -> OpInfo {
    OpInfo { result: Some(result), ..effect(name, operands) }
}

/// The row of an operation that has no result. Modifiers say what it does instead.
const fn effect(name: &'static str, operands: &'static [Slot]) -> OpInfo {
    OpInfo {
        name,
        operands: Some(operands),
        result: None,
        labels: 0,
        reads_memory: false,
        writes_memory: false,
        changes_regions: false,
        writes_output: false,
        moves_control: false,
        has_effect: false,
        is_terminator: false,
        can_fail: false,
        is_commutative: false,
        is_extension: false,
    }
}

impl OpInfo {
    const fn variadic(self) -> Self {
        Self { operands: None, ..self }
    }

    const fn labels(self, labels: usize) -> Self {
        Self { labels, ..self.moves_control() }
    }

    const fn reads_memory(self) -> Self {
        Self { reads_memory: true, ..self }
    }

    const fn writes_memory(self) -> Self {
        Self { writes_memory: true, has_effect: true, ..self }
    }

    const fn changes_regions(self) -> Self {
        Self { changes_regions: true, has_effect: true, ..self }
    }

    const fn writes_output(self) -> Self {
        Self { writes_output: true, has_effect: true, ..self }
    }

    const fn moves_control(self) -> Self {
        Self { moves_control: true, has_effect: true, ..self }
    }

    const fn terminator(self) -> Self {
        Self { is_terminator: true, ..self.moves_control() }
    }

    const fn may_do_anything(self) -> Self {
        self.reads_memory().writes_memory().changes_regions().writes_output().moves_control().fallible()
    }

    const fn fallible(self) -> Self {
        Self { can_fail: true, ..self }
    }

    const fn commutative(self) -> Self {
        Self { is_commutative: true, ..self }
    }

    const fn extension(self) -> Self {
        Self { is_extension: true, ..self }
    }
}

/// Declares the enum, its rows and the lookup by name from one list, so that they cannot drift apart.
macro_rules! operations {
    ($($op:ident = $kind:ident($name:literal, $($types:expr),*) $(.$modifier:ident($($setting:expr)?))*;)*) => {
        /// An operation. The last three have no opcode: see [`Op::Unknown`], [`Op::Fallthrough`] and [`Op::End`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($op,)*
            /// A home-made opcode, or a call to a function that the program does not define. It is assumed to read
            /// its arguments, have effects, and either jump to one of its labels or carry on.
            Unknown,
            /// Control reaches the next label. It is not an instruction, and counts nothing.
            Fallthrough,
            /// Control runs off the end of the function. It is not an instruction, and counts nothing.
            End,
        }

        impl Op {
            /// Every operation that has an opcode, in the order of the table.
            pub const ALL: &[Self] = &[$(Self::$op),*];

            /// The operation with this opcode.
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$op),)*
                    _ => None,
                }
            }

            pub fn info(self) -> &'static OpInfo {
                use Slot::*;
                match self {
                    $(Self::$op => const { &$kind($name, $($types),*)$(.$modifier($($setting)?))* },)*
                    Self::Unknown => const { &effect("an unknown operation", &[]).variadic().may_do_anything() },
                    Self::Fallthrough => const { &effect("fall-through", &[]).terminator() },
                    Self::End => const { &effect("the end of the function", &[]).terminator() },
                }
            }
        }
    };
}

operations! {
    Const = value("const", &[], T);
    Id = value("id", &[T], T);
    Nop = effect("nop", &[]);
    Print = effect("print", &[]).variadic().writes_output();

    Add = value("add", &[Int, Int], Int).commutative();
    Sub = value("sub", &[Int, Int], Int);
    Mul = value("mul", &[Int, Int], Int).commutative();
    Div = value("div", &[Int, Int], Int).fallible();
    Eq = value("eq", &[Int, Int], Bool).commutative();
    Lt = value("lt", &[Int, Int], Bool);
    Le = value("le", &[Int, Int], Bool);
    Gt = value("gt", &[Int, Int], Bool);
    Ge = value("ge", &[Int, Int], Bool);
    Not = value("not", &[Bool], Bool);
    And = value("and", &[Bool, Bool], Bool).commutative();
    Or = value("or", &[Bool, Bool], Bool).commutative();

    Jmp = effect("jmp", &[]).labels(1).terminator();
    Br = effect("br", &[Bool]).labels(2).terminator();
    Call = effect("call", &[]).variadic().may_do_anything();
    Ret = effect("ret", &[]).variadic().terminator();

    Alloc = value("alloc", &[Int], PtrT).changes_regions().fallible();
    Free = effect("free", &[PtrT]).writes_memory().changes_regions().fallible();
    Store = effect("store", &[PtrT, T]).writes_memory().fallible();
    Load = value("load", &[PtrT], T).reads_memory().fallible();
    PtrAdd = value("ptradd", &[PtrT, Int], PtrT);

    FAdd = value("fadd", &[Float, Float], Float).commutative();
    FSub = value("fsub", &[Float, Float], Float);
    FMul = value("fmul", &[Float, Float], Float).commutative();
    FDiv = value("fdiv", &[Float, Float], Float);
    FEq = value("feq", &[Float, Float], Bool).commutative();
    FLt = value("flt", &[Float, Float], Bool);
    FLe = value("fle", &[Float, Float], Bool);
    FGt = value("fgt", &[Float, Float], Bool);
    FGe = value("fge", &[Float, Float], Bool);
    FloatToBits = value("float2bits", &[Float], Int);
    BitsToFloat = value("bits2float", &[Int], Float);

    CEq = value("ceq", &[Char, Char], Bool).commutative();
    CLt = value("clt", &[Char, Char], Bool);
    CLe = value("cle", &[Char, Char], Bool);
    CGt = value("cgt", &[Char, Char], Bool);
    CGe = value("cge", &[Char, Char], Bool);
    CharToInt = value("char2int", &[Char], Int);
    IntToChar = value("int2char", &[Int], Char).fallible();

    Phi = value("phi", &[], T).variadic();
    Set = effect("set", &[T, T]);
    Get = value("get", &[], T);
    Undef = value("undef", &[], T);

    Speculate = effect("speculate", &[]).moves_control();
    Guard = effect("guard", &[Bool]).labels(1).fallible();
    Commit = effect("commit", &[]).moves_control().fallible();

    Shl = value("shl", &[Int, Int], Int).extension();
    Shr = value("shr", &[Int, Int], Int).extension();
    LShr = value("lshr", &[Int, Int], Int).extension();
    BitAnd = value("bitand", &[Int, Int], Int).commutative().extension();
    BitOr = value("bitor", &[Int, Int], Int).commutative().extension();
    BitXor = value("bitxor", &[Int, Int], Int).commutative().extension();
    Neg = value("neg", &[Int], Int).extension();
    Abs = value("abs", &[Int], Int).extension();
    SMin = value("smin", &[Int, Int], Int).commutative().extension();
    SMax = value("smax", &[Int, Int], Int).commutative().extension();
    FMin = value("fmin", &[Float, Float], Float).extension();
    FMax = value("fmax", &[Float, Float], Float).extension();
    FSqrt = value("fsqrt", &[Float], Float).extension();
    Select = value("select", &[Bool, T, T], T).extension();
    IntToFloat = value("int2float", &[Int], Float).extension();
    FloatToInt = value("float2int", &[Float], Int).extension();
    PutByte = effect("putbyte", &[Int]).writes_output().extension();
    Exit = effect("exit", &[Int]).writes_output().moves_control().extension();
}

/// A pattern for the operations that are more than a function of plain values. A `match` that translates the others
/// ends with this rather than with `_`, so that the compiler points at it when the table gains a row.
#[rustfmt::skip]
macro_rules! not_arithmetic {
    () => {
        Op::Const | Op::Nop | Op::Print | Op::PutByte | Op::Exit | Op::Jmp | Op::Br | Op::Call | Op::Ret
            | Op::Alloc | Op::Free | Op::Store | Op::Load | Op::PtrAdd | Op::Phi | Op::Set | Op::Get | Op::Undef
            | Op::Speculate | Op::Guard | Op::Commit | Op::Unknown | Op::Fallthrough | Op::End
    };
}
pub(crate) use not_arithmetic;

impl Op {
    pub fn name(self) -> &'static str {
        self.info().name
    }

    /// Whether it can be skipped when nothing reads its result, and run where it would not have been.
    pub fn is_pure(self) -> bool {
        !self.info().has_effect && !self.info().can_fail
    }

    /// Whether its result, if any, is a function of its operands, and all that it does besides is perhaps to fail.
    /// Running it a second time on the same operands is then redundant.
    pub fn is_repeatable(self) -> bool {
        // These three take their value from somewhere other than their operands.
        !self.info().has_effect && !self.info().reads_memory && !matches!(self, Self::Phi | Self::Get | Self::Undef)
    }

    /// What to say of an opcode that is not in the table.
    pub fn unknown(opcode: &str) -> String {
        format!("unknown opcode `{opcode}`{}", did_you_mean("", opcode, Self::ALL.iter().map(|op| op.name())))
    }

    /// Every way in which `instruction` has the wrong shape for this operation, types aside.
    pub fn shape_faults(self, instruction: &Instruction) -> Vec<String> {
        let (info, name) = (self.info(), self.name());
        let mut faults = Vec::new();
        let arguments = instruction.args.len();
        let counts = [
            ("argument", info.operands.map_or(arguments, <[Slot]>::len), arguments),
            ("label", if self == Self::Phi { arguments } else { info.labels }, instruction.labels.len()),
            ("function", usize::from(self == Self::Call), instruction.funcs.len()),
        ];
        for (what, wanted, found) in counts.into_iter().filter(|(_, wanted, found)| wanted != found) {
            faults.push(format!("`{name}` takes {wanted} {what}{}, not {found}", if wanted == 1 { "" } else { "s" }));
        }
        // `jmp loop;` has an argument too many and a label too few, for one reason.
        let has_spare_arguments = info.operands.is_none_or(|slots| slots.len() < arguments);
        if let Some(first) = faults.first_mut().filter(|_| has_spare_arguments) {
            *first += &missing_sigil(instruction, info.labels, usize::from(self == Self::Call));
        }
        if self == Self::Ret && arguments > 1 {
            faults.push(format!("`ret` takes at most 1 argument, not {arguments}"));
        }
        if self == Self::Const && instruction.value.is_none() {
            faults.push("`const` needs a value".into());
        }
        match (&instruction.dest, info.result) {
            (None, Some(_)) => faults.push(format!("`{name}` needs a destination")),
            (Some(_), None) if self != Self::Call => faults.push(format!("`{name}` has no result to assign")),
            _ => {}
        }
        faults
    }
}
