//! What each Bril operation becomes.
//!
//! Most are one LLVM instruction with no flags, since Bril's integers wrap and its pointers may wander out of their
//! region and back. The rest are those where LLVM leaves undefined what Bril defines: division, shifts, `int2char`
//! and `float2int`.

use super::function::FunctionWriter;
use super::spelling::{Scalar, Spelling, list, return_type};
use crate::ir::{Constant, Inst, Op, Var, character, not_arithmetic};

impl FunctionWriter<'_> {
    /// Writes an instruction of a block's body.
    pub(super) fn instruction(&mut self, inst: &Inst) {
        match (inst.op, inst.dest) {
            (Op::Call, _) => self.call(inst),
            (_, Some(dest)) => self.value(inst, dest),
            (_, None) => self.effect(inst),
        }
    }

    fn call(&mut self, inst: &Inst) {
        let callee = inst.callee().expect("a call has a callee");
        let result = return_type(self.module.functions[callee].return_type.as_ref());
        let (symbol, arguments) = (&self.symbols[callee], self.arguments(inst));
        match inst.dest {
            Some(dest) => self.assign(dest, format_args!("call {result} {symbol}({arguments})")),
            None => self.out.line(format_args!("call {result} {symbol}({arguments})")),
        }
    }

    fn arguments(&mut self, inst: &Inst) -> String {
        list(inst.args.iter().map(|&var| self.typed(var)))
    }

    fn effect(&mut self, inst: &Inst) {
        let routine = match inst.op {
            Op::Print => self.runtime.print(inst.args.iter().map(|&var| self.variables[var].ty).collect()),
            Op::Free => self.runtime.symbol("@rt.free"),
            Op::PutByte => self.runtime.symbol("@rt.putbyte"),
            Op::Exit => self.runtime.symbol("@rt.exit"),
            Op::Store => {
                let (address, value) = (self.read(inst.args[0]), self.read(inst.args[1]));
                return self.out.store(self.variables[inst.args[1]].ty, &value, &address);
            }
            Op::Set => {
                // With no `get` there is no slot, and nothing could see the value.
                let Some(slot) = inst.shadow().and_then(|var| self.shadows.get(&var)).cloned() else { return };
                let value = self.read(inst.args[0]);
                return self.out.store(self.variables[inst.args[0]].ty, &value, &slot);
            }
            Op::Nop => return,
            op => unreachable!("`prepare` leaves no {}", op.name()),
        };
        let arguments = self.arguments(inst);
        self.out.line(format_args!("call void {routine}({arguments})"));
    }

    fn value(&mut self, inst: &Inst, dest: Var) {
        let [a, b, c] = &[0, 1, 2].map(|index| inst.args.get(index).map(|&var| self.read(var)).unwrap_or_default());
        let ty = self.variables[dest].ty;
        let element = || Scalar::of(inst.ty.as_ref().and_then(|ty| ty.pointee()).expect("the result is a pointer"));
        let binary = |opcode: &str| format!("{opcode} {} {a}, {b}", self.variables[inst.args[0]].ty);
        let instruction = match inst.op {
            Op::Const => {
                return self.copy(dest, &Spelling::constant(inst.as_constant().expect("it has a value")));
            }
            Op::Id => return self.copy(dest, a),
            Op::Undef => return self.copy(dest, &ty.zero()),
            Op::Get => format!("load {ty}, ptr {}, align {}", self.shadows[&dest], ty.width()),
            Op::Select => format!("select i1 {a}, {ty} {b}, {ty} {c}"),
            Op::Not => format!("xor i1 {a}, true"),

            Op::Add => binary("add"),
            Op::Sub => binary("sub"),
            Op::Mul => binary("mul"),
            Op::And | Op::BitAnd => binary("and"),
            Op::Or | Op::BitOr => binary("or"),
            Op::BitXor => binary("xor"),
            Op::Eq | Op::CEq => binary("icmp eq"),
            Op::Lt | Op::CLt => binary("icmp slt"),
            Op::Le | Op::CLe => binary("icmp sle"),
            Op::Gt | Op::CGt => binary("icmp sgt"),
            Op::Ge | Op::CGe => binary("icmp sge"),
            Op::FAdd => binary("fadd"),
            Op::FSub => binary("fsub"),
            Op::FMul => binary("fmul"),
            Op::FDiv => binary("fdiv"),
            Op::FEq => binary("fcmp oeq"),
            Op::FLt => binary("fcmp olt"),
            Op::FLe => binary("fcmp ole"),
            Op::FGt => binary("fcmp ogt"),
            Op::FGe => binary("fcmp oge"),

            Op::Div => self.divide(a, b, self.known_integer(inst.args[1]), self.exact.contains(inst)),
            Op::Neg => format!("sub i64 0, {a}"),
            Op::Shl => format!("shl i64 {a}, {}", self.shift_amount(b, inst.args[1])),
            Op::Shr => format!("ashr i64 {a}, {}", self.shift_amount(b, inst.args[1])),
            Op::LShr => format!("lshr i64 {a}, {}", self.shift_amount(b, inst.args[1])),
            Op::Abs => format!("call i64 {}(i64 {a}, i1 false)", self.runtime.symbol("@llvm.abs.i64")),
            Op::SMin => format!("call i64 {}(i64 {a}, i64 {b})", self.runtime.symbol("@llvm.smin.i64")),
            Op::SMax => format!("call i64 {}(i64 {a}, i64 {b})", self.runtime.symbol("@llvm.smax.i64")),

            // `llvm.minnum` treats NaN and the two zeros otherwise.
            Op::FMin => self.first_if("olt", a, b),
            Op::FMax => self.first_if("ogt", a, b),
            Op::FSqrt => format!("call double {}(double {a})", self.runtime.symbol("@llvm.sqrt.f64")),

            Op::FloatToBits => format!("bitcast double {a} to i64"),
            Op::BitsToFloat => format!("bitcast i64 {a} to double"),
            Op::IntToFloat => format!("sitofp i64 {a} to double"),
            Op::FloatToInt => {
                format!("call i64 {}(double {a})", self.runtime.symbol("@llvm.fptosi.sat.i64.f64"))
            }
            Op::CharToInt => format!("zext i32 {a} to i64"),
            Op::IntToChar => {
                if self.known_integer(inst.args[0]).is_none_or(|code_point| character(code_point).is_err()) {
                    self.check_code_point(a);
                }
                format!("trunc i64 {a} to i32")
            }

            Op::Alloc => {
                format!("call ptr {}(i64 {a}, i64 {})", self.runtime.symbol("@rt.alloc"), element().width())
            }
            Op::PtrAdd => format!("getelementptr {}, ptr {a}, i64 {b}", element()),
            Op::Load => {
                format!("load {ty}, ptr {a}, align {}, !noundef {}", ty.width(), self.runtime.empty_metadata())
            }
            #[expect(unreachable_patterns, reason = "a few of them have a result, and are above")]
            not_arithmetic!() => unreachable!("`{}` has no result to write here", inst.op.name()),
        };
        self.assign(dest, instruction);
    }

    fn known_integer(&self, var: Var) -> Option<i64> {
        match self.variables[var].constant {
            Some(Constant::Int(number)) => Some(number),
            _ => None,
        }
    }

    /// Writes the guards, and returns the instruction that gives the quotient. `sdiv` is undefined for a divisor of
    /// zero, which is an error in Bril, and for the least integer over -1, which wraps.
    fn divide(
        &mut self,
        dividend: &Spelling,
        divisor: &Spelling,
        known_divisor: Option<i64>,
        is_exact: bool,
    ) -> String {
        let sdiv = format!("sdiv {}i64 {dividend}, {divisor}", if is_exact { "exact " } else { "" });
        let negation = format!("sub i64 0, {dividend}");
        match known_divisor {
            Some(-1) => return negation,
            Some(0) | None => {}
            Some(_) => return sdiv,
        }
        let failure = self.failure("division by zero");
        let [nonzero, negate, divide, done] =
            ["div.nonzero", "div.negate", "div.divide", "div.done"].map(|name| self.out.fresh(name));
        let is_zero = self.out.temporary("is.zero", format_args!("icmp eq i64 {divisor}, 0"));
        self.out.branch(&is_zero, &failure, &nonzero);

        self.out.start_block(&nonzero);
        let is_minus_one = self.out.temporary("is.minus.one", format_args!("icmp eq i64 {divisor}, -1"));
        self.out.branch(&is_minus_one, &negate, &divide);

        self.out.start_block(&negate);
        let negated = self.out.temporary("negated", negation);
        self.out.jump(&done);

        self.out.start_block(&divide);
        let quotient = self.out.temporary("quotient", sdiv);
        self.out.jump(&done);

        self.out.start_block(&done);
        format!("phi i64 [ {negated}, {negate} ], [ {quotient}, {divide} ]")
    }

    /// Bril counts the amount modulo 64, where LLVM gives poison from 64 up.
    fn shift_amount(&mut self, amount: &Spelling, var: Var) -> Spelling {
        match self.known_integer(var) {
            Some(0..64) => amount.clone(),
            _ => self.out.temporary("amount", format_args!("and i64 {amount}, 63")),
        }
    }

    /// The instruction that gives `a` if it compares so with `b`, and otherwise `b`.
    fn first_if(&mut self, predicate: &str, a: &Spelling, b: &Spelling) -> String {
        let is_first = self.out.temporary("is.first", format_args!("fcmp {predicate} double {a}, {b}"));
        format!("select i1 {is_first}, double {a}, double {b}")
    }

    /// A character is a code point below the surrogates or above them.
    fn check_code_point(&mut self, code_point: &Spelling) {
        let [below, above] = [(0, 0xD7FF), (0xE000, 0x10_FFFF)].map(|(least, greatest)| {
            let from = self.out.temporary("char.from", format_args!("icmp sge i64 {code_point}, {least}"));
            let to = self.out.temporary("char.to", format_args!("icmp sle i64 {code_point}, {greatest}"));
            self.out.temporary("char.range", format_args!("and i1 {from}, {to}"))
        });
        let is_character = self.out.temporary("is.char", format_args!("or i1 {below}, {above}"));
        let failure = self.failure("`int2char` of a number that is not the code point of a character");
        let valid = self.out.fresh("char.valid");
        self.out.branch(&is_character, &valid, &failure);
        self.out.start_block(&valid);
    }
}
