//! The border between Rust and compiled code: the calling convention, the data they share, and the helpers.
//!
//! Every unit is a C function that takes the instruction count, the [`StackUse`] and up to four words, and returns
//! the new count and one word. So the count stays in a register, and Rust can call any unit with no glue. A count of
//! [`HALTED`] says that the run is over: each caller adds itself to the call stack and returns the same.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::{panic, ptr, thread};

use super::Runtime;
use crate::exec::bytecode::{Activation, Machine};
use crate::exec::heap::{Element, Heap, Pointer, Region};
use crate::exec::limits::{FRAME_BYTES, MAX_FRAMES, StackUse};
use crate::exec::lowered::{Requirement, compute, first_step_over_limit, require_alike};
use crate::exec::restart::Surprise;
use crate::exec::trap::{Halt, Site, Trap};
use crate::exec::value::{Kind, TaggedValue};
use crate::ir::{Module, Op};

pub const REGISTER_ARGS: usize = 4;

/// Negative as a signed number, which no real count is.
pub const HALTED: u64 = u64::MAX;

/// Address space only: pages are used as the recursion reaches them.
const STACK_BYTES: u64 = 1 << 30;

/// The part of it for the frames of compiled functions. The rest is for Rust, Cranelift and compiled loops.
const STACK_BYTES_FOR_CALLS: u64 = STACK_BYTES / 4 * 3;

/// The most that frames can be charged while compiled code makes calls. It keeps them short of the limit on depth.
const MOST_CHARGED: u64 = MAX_FRAMES * FRAME_BYTES;

#[repr(C)]
pub struct Reply {
    count: u64,
    word: u64,
}

type UnitFn = extern "C" fn(u64, StackUse, u64, u64, u64, u64) -> Reply;

/// The machine code of a unit.
#[derive(Clone, Copy)]
pub struct Code(UnitFn);

impl Code {
    /// # Safety
    /// `start` is the finished code of a unit, which outlives every use of the result.
    pub unsafe fn new(start: *const u8) -> Self {
        // SAFETY: a unit may declare fewer parameters, and then ignores the other registers.
        Self(unsafe { std::mem::transmute::<*const u8, UnitFn>(start) })
    }

    pub fn address(self) -> *const () {
        self.0 as *const ()
    }
}

/// What compiled code reads and writes by address.
pub struct Shared {
    /// The heap's table of regions.
    pub table: Cell<*const Region>,
    /// How many rows it has. Only a debug build looks.
    pub rows: Cell<usize>,
    /// While the [`StackUse`] is below this, a unit and everything inlined in it are within every limit.
    pub ceiling: Cell<u64>,
    /// The highest [`StackUse`] that the memory limit allows.
    pub most_stack: Cell<u64>,
    /// Which function a call of [`interpret`] is for.
    pub callee: Cell<u64>,
    /// The payload of a pair that has been returned or loaded.
    pub second_result: Cell<u64>,
    /// The words of a call after the first [`REGISTER_ARGS`].
    pub more_args: Box<[Cell<u64>]>,
    /// What to call for each function: its code, or [`interpret`] until it has some.
    pub targets: Box<[Cell<*const ()>]>,
    /// The most that any unit's own and inlined frames are charged.
    reach: Cell<u64>,
    /// The same, among units during which the heap may grow, and that count on [`check_room`](Self::check_room).
    unchecked_reach: Cell<u64>,
    /// The charge for frames at which they might fill the native stack.
    native_room: Cell<u64>,
}

impl Shared {
    pub fn new(module: &Module) -> Self {
        let most_words = module.functions.values().map(|function| 2 * function.params.len()).max().unwrap_or(0);
        Self {
            table: Cell::new(ptr::null()),
            rows: Cell::new(0),
            ceiling: Cell::new(0),
            most_stack: Cell::new(0),
            callee: Cell::new(0),
            second_result: Cell::new(0),
            more_args: vec![Cell::new(0); most_words].into(),
            targets: vec![Cell::new(interpret as *const ()); module.functions.len()].into(),
            reach: Cell::new(0),
            unchecked_reach: Cell::new(0),
            native_room: Cell::new(MOST_CHARGED),
        }
    }

    /// Due whenever Rust passes control to compiled code, if the heap may have changed.
    #[inline]
    pub fn refresh(&self, heap: &Heap) {
        let room = heap.room().min(self.native_room.get()).saturating_sub(self.reach.get());
        self.table.set(heap.table().as_ptr());
        self.rows.set(heap.table().len());
        self.ceiling.set(StackUse::least_with(room).0);
        self.most_stack.set(StackUse::least_with(heap.room() + 1).0 - 1);
    }

    /// Due whenever the heap may have grown while compiled code waits, with the stack as it is now.
    #[inline]
    fn check_room(&self, heap: &Heap, stack: StackUse) -> Result<(), Trap> {
        if heap.room() < stack.bytes() + self.unchecked_reach.get() {
            Err(Surprise::TightMemory.into())
        } else {
            Ok(())
        }
    }

    pub fn promise_room(&self, reach: StackUse) {
        self.unchecked_reach.set(self.unchecked_reach.get().max(reach.bytes()));
    }

    pub fn has_room_above(&self, stack: StackUse) -> bool {
        stack.0 < self.ceiling.get()
    }

    /// Lowers the ceiling for a new unit. Each `charged` frame of it takes `native_frame` bytes of the real stack, so
    /// bounding the charge bounds that too, and one comparison serves for all the limits.
    pub fn allow_for(&self, reach: StackUse, charged: StackUse, native_frame: u64) {
        const RETURN_ADDRESS_AND_FRAME_POINTER: u64 = 16;
        let ratio = (native_frame + RETURN_ADDRESS_AND_FRAME_POINTER).div_ceil(charged.bytes());
        self.native_room.set(self.native_room.get().min(STACK_BYTES_FOR_CALLS / ratio));
        self.reach.set(self.reach.get().max(reach.bytes()));
    }

    pub fn publish(&self, function: u32, code: Code) {
        self.targets[function as usize].set(code.address());
    }

    /// Gives the words that go in registers, and stores the others.
    #[inline]
    pub fn pass_arguments(&self, mut words: impl Iterator<Item = u64>) -> [u64; REGISTER_ARGS] {
        let in_registers = std::array::from_fn(|_| words.next().unwrap_or(0));
        words.zip(&self.more_args).for_each(|(word, cell)| cell.set(word));
        in_registers
    }
}

/// A point at which compiled code can stop the run.
#[derive(Clone, Copy)]
pub struct Failure {
    pub cause: Cause,
    pub site: Site,
    /// The call that this code was inlined at, as an index of another failure.
    pub caller: Option<usize>,
}

/// Each comes with up to two words.
#[derive(Clone, Copy)]
pub enum Cause {
    /// A helper or a callee has stopped the run already.
    Halted,
    /// The pointer.
    Load,
    /// The pointer.
    Store,
    /// The operands.
    Arithmetic(Op),
    /// The operands.
    Unmet(Requirement),
    /// The two heads.
    Unlike,
    /// The count and the limit.
    OverLimit,
    NoRoomForFrame,
    Interrupted,
    /// The stack and the count.
    WrongReturn {
        has_value: bool,
    },
    /// The status and the count.
    Exit,
}

thread_local! {
    /// The runtime whose compiled code is running on this thread.
    static RUNTIME: Cell<*mut ()> = const { Cell::new(ptr::null_mut()) };
}

impl Runtime<'_, '_> {
    /// Runs a unit. `shared` must be fresh.
    pub(super) fn enter(&mut self, code: Code, stack: StackUse, args: [u64; REGISTER_ARGS]) -> Result<u64, Halt> {
        let count = self.machine.count;
        self.nesting += 1;
        let outer = RUNTIME.replace(ptr::from_mut(self).cast());
        let reply = (code.0)(count, stack, args[0], args[1], args[2], args[3]);
        RUNTIME.set(outer);
        self.nesting -= 1;
        if reply.count == HALTED {
            return Err(self.halt.take().expect("code halts only through a helper"));
        }
        self.machine.count = reply.count;
        Ok(reply.word)
    }
}

/// The frame of every helper: it lends the runtime, and turns a halt into a reply.
#[inline(always)]
fn help(work: impl FnOnce(&mut Runtime<'_, '_>) -> Result<Reply, Halt>) -> Reply {
    // SAFETY: only compiled code calls a helper, and it runs only within `enter`, which has set this pointer and does
    // not touch the runtime until the code returns.
    let runtime = unsafe { &mut *RUNTIME.get().cast::<Runtime<'_, '_>>() };
    work(runtime).unwrap_or_else(|halt| {
        runtime.halt = Some(halt);
        Reply { count: HALTED, word: 0 }
    })
}

const DONE: Reply = Reply { count: 0, word: 0 };

/// Stands in for the function `shared.callee`, and runs it on bytecode.
pub extern "C" fn interpret(count: u64, stack: StackUse, a: u64, b: u64, c: u64, d: u64) -> Reply {
    help(|runtime| {
        let callee = runtime.shared.callee.get() as u32;
        runtime.machine.load(callee);
        let words = runtime.machine.loaded_routine(callee).param_words as usize;
        let args = [a, b, c, d].into_iter().chain(runtime.shared.more_args.iter().map(Cell::get)).take(words);
        let mut activation = runtime.spare_activations.pop().unwrap_or_default();
        activation.start(callee, &args.collect::<smallvec::SmallVec<[u64; 8]>>(), stack);
        runtime.machine.count = count;
        let [word, second] = runtime.drive(&mut activation)?;
        runtime.spare_activations.push(activation);
        runtime.shared.second_result.set(second);
        runtime.shared.check_room(&runtime.machine.world.heap, stack)?;
        runtime.shared.refresh(&runtime.machine.world.heap);
        Ok(Reply { count: runtime.machine.count, word })
    })
}

pub extern "C" fn print(count: u64, ends_line: u64, head: u64, payload: u64) -> Reply {
    help(|runtime| {
        let is_done = runtime.machine.world.output.print_if_quick([head, payload], ends_line != 0, count);
        Ok(if is_done { DONE } else { print_anything(count, ends_line, head, payload) })
    })
}

/// Apart, so that [`print`] has no registers to save.
#[inline(never)]
extern "C" fn print_anything(count: u64, ends_line: u64, head: u64, payload: u64) -> Reply {
    help(|runtime| {
        runtime.machine.world.output.print_pair([head, payload], ends_line != 0, count)?;
        Ok(DONE)
    })
}

pub extern "C" fn put_byte(count: u64, byte: u64) -> Reply {
    help(|runtime| {
        runtime.machine.world.output.put_byte(byte as u8, count)?;
        Ok(DONE)
    })
}

pub extern "C" fn load(handle: u64, offset: u64) -> Reply {
    help(|runtime| {
        let [head, payload] = runtime.machine.world.heap.load(Pointer::from_words([handle, offset]))?.to_pair();
        runtime.shared.second_result.set(payload);
        Ok(Reply { word: head, ..DONE })
    })
}

pub extern "C" fn store(handle: u64, offset: u64, head: u64, payload: u64) -> Reply {
    help(|runtime| {
        let value = TaggedValue::from_pair([head, payload]);
        runtime.machine.world.heap.store(Pointer::from_words([handle, offset]), value)?;
        Ok(DONE)
    })
}

pub extern "C" fn allocate(
    declared: Kind,
    layout: Kind,
    cells: i64,
    stack: StackUse,
    function: u64,
    index: u64,
) -> Reply {
    help(|runtime| {
        let heap = &mut runtime.machine.world.heap;
        let site = Site { function: function as u32, index: index as u32 };
        let pointer = heap.allocate(Element { declared, layout }, cells, stack, site)?;
        runtime.shared.check_room(heap, stack)?;
        runtime.shared.refresh(heap);
        Ok(Reply { word: pointer.handle, ..DONE })
    })
}

pub extern "C" fn free(handle: u64, offset: u64) -> Reply {
    help(|runtime| {
        runtime.machine.world.heap.free(Pointer::from_words([handle, offset]))?;
        runtime.shared.refresh(&runtime.machine.world.heap);
        Ok(DONE)
    })
}

/// Works out what the failure means, and adds its place and the calls inlined around it to the call stack.
pub extern "C" fn fail(failure: usize, first: u64, second: u64) -> Reply {
    help(|Runtime { machine, failures, halt, .. }| {
        let Failure { cause, mut site, caller } = failures[failure];
        let halt = match cause {
            Cause::Halted => halt.take().expect("the helper or callee said why"),
            Cause::Load => machine.world.heap.load_fault(Pointer::from_words([first, second])).into(),
            Cause::Store => machine.world.heap.store_fault(Pointer::from_words([first, second])).into(),
            Cause::Unlike => require_alike([first, second]).expect_err("it has just failed").into(),
            Cause::Arithmetic(op) => Trap::from(compute(op, first, second).expect_err("it has just failed")).into(),
            Cause::Unmet(requirement) => requirement.trap(first, second).into(),
            Cause::OverLimit => {
                site.index = first_step_over_limit(site.index, first, second);
                Trap::TooManySteps.into()
            }
            Cause::NoRoomForFrame => Trap::NoRoomForFrame.into(),
            Cause::Interrupted => Trap::Interrupted.into(),
            Cause::WrongReturn { has_value } => {
                machine.count = second;
                Halt::wrong_return(has_value, StackUse(first))
            }
            Cause::Exit => {
                machine.count = second;
                Halt::Exit(first as u8)
            }
        };
        machine.calls.push(site);
        for call in std::iter::successors(caller, |&call| failures[call].caller) {
            machine.calls.push(failures[call].site);
        }
        Err(halt)
    })
}

/// Does `work` on a thread with a large stack. If there can be none, it does it here, and tells it so.
pub fn on_large_stack<'a>(
    machine: &mut Machine<'a>,
    activation: &mut Activation,
    work: impl Fn(&mut Machine<'a>, &mut Activation, bool) -> Halt + Sync,
) -> Halt {
    struct Loan<'l, 'a>(&'l mut Machine<'a>, &'l mut Activation);
    // SAFETY: all that keeps these two from being `Send` is their pointers into code that they own themselves.
    unsafe impl Send for Loan<'_, '_> {}

    let done = thread::scope(|scope| {
        let (loan, work) = (Loan(machine, activation), &work);
        let thread = thread::Builder::new().stack_size(STACK_BYTES as usize).spawn_scoped(scope, move || {
            let whole = loan;
            work(whole.0, whole.1, true)
        });
        thread.ok().map(|thread| thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
    });
    done.unwrap_or_else(|| work(machine, activation, false))
}
