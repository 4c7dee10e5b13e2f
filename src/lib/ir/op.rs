//! The table of operations: one row gives an operation's name, types, effects and whether it can fail.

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
    /// It prints, changes the heap or moves control, so it matters even if its result does not.
    pub has_effect: bool,
    /// It can end a well-typed run with an error.
    pub can_fail: bool,
    pub is_commutative: bool,
    /// It is ours, and Bril's own tools do not know it.
    pub is_extension: bool,
}

const fn value(name: &'static str, operands: &'static [Slot], result: Slot) -> OpInfo {
    OpInfo { result: Some(result), has_effect: false, ..effect(name, operands) }
}

const fn effect(name: &'static str, operands: &'static [Slot]) -> OpInfo {
    OpInfo {
        name,
        operands: Some(operands),
        result: None,
        labels: 0,
        has_effect: true,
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
        Self { labels, ..self }
    }

    const fn has_effect(self, has_effect: bool) -> Self {
        Self { has_effect, ..self }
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
                    Self::Unknown => const { &effect("an unknown operation", &[]).variadic().fallible() },
                    Self::Fallthrough => const { &effect("fall-through", &[]) },
                    Self::End => const { &effect("the end of the function", &[]) },
                }
            }
        }
    };
}

operations! {
    Const = value("const", &[], T);
    Id = value("id", &[T], T);
    Nop = effect("nop", &[]).has_effect(false);
    Print = effect("print", &[]).variadic();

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

    Jmp = effect("jmp", &[]).labels(1);
    Br = effect("br", &[Bool]).labels(2);
    Call = effect("call", &[]).variadic().fallible();
    Ret = effect("ret", &[]).variadic();

    Alloc = value("alloc", &[Int], PtrT).has_effect(true).fallible();
    Free = effect("free", &[PtrT]).fallible();
    Store = effect("store", &[PtrT, T]).fallible();
    Load = value("load", &[PtrT], T).fallible();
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
    Set = effect("set", &[T, T]).has_effect(false);
    Get = value("get", &[], T);
    Undef = value("undef", &[], T);

    Speculate = effect("speculate", &[]);
    Guard = effect("guard", &[Bool]).labels(1).fallible();
    Commit = effect("commit", &[]).fallible();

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
    PutByte = effect("putbyte", &[Int]).extension();
    Exit = effect("exit", &[Int]).extension();
}

impl Op {
    pub fn name(self) -> &'static str {
        self.info().name
    }

    /// Whether it can be skipped when nothing reads its result, and run where it would not have been.
    pub fn is_pure(self) -> bool {
        !self.info().has_effect && !self.info().can_fail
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
