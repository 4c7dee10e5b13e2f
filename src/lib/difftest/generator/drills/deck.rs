//! The drills: the shortest code that tells a right pass from one with a classic bug.
//!
//! A drill is the body of a function, in Bril with these shorthands:
//!
//! - `{a|b}` makes one drill for each choice, and `$` repeats the first choice made.
//! - `[ … ]` is a loop that counts `n` down. It makes two drills, with the test at the top and at the bottom.
//! - A result is an `int` unless it says otherwise.
//! - The names in [`PARAMETERS`], [`LOCALS`] and [`HELPERS`] are there for any drill that mentions them.

/// Each parameter, with the arguments that it is called with. A pass cannot know them.
pub(super) const PARAMETERS: &[(&str, &str, &[&str])] = &[
    ("a", "int", &["3"]),
    ("b", "int", &["14"]),
    ("c", "int", &["25"]),
    ("t", "bool", &["true", "false"]),
    ("n", "int", &["3"]),
    ("f", "float", &["1.5"]),
    ("nought", "float", &["0.0"]),
];

/// Each name, with the code that comes before and after a drill that mentions it. One may mention those below it.
/// `p` and `q` point to one cell, and `r` to the next.
pub(super) const LOCALS: &[(&str, &str, &str)] = &[
    ("r", "r: ptr<int> = ptradd region one; store r two;", "second = load r; print second;"),
    ("q", "q: ptr<int> = ptradd p zero;", ""),
    ("p", "p: ptr<int> = id region;", ""),
    ("region", "region: ptr<int> = alloc two; store region one;", "first = load region; print first; free region;"),
    ("huge", "root = const 2147483648; huge = mul root root;", ""),
    ("two", "two = const 2;", ""),
    ("one", "one = const 1;", ""),
    ("zero", "zero = const 0;", ""),
];

pub(super) const HELPERS: &[(&str, &str)] = &[
    ("echo", "@echo(x: int): int { print x; ret x; }"),
    ("double", "@double(x: int): int { x: int = add x x; ret x; }"),
    ("put", "@put(p: ptr<int>, x: int) { store p x; }"),
    ("peek", "@peek(p: ptr<int>): int { x: int = load p; ret x; }"),
    ("swap", "@swap(p: ptr<int>, new: int): int { old: int = load p; store p new; ret old; }"),
];

pub(super) const LOOPS: [(&str, &str); 2] = [
    (".top: more: bool = le one n; br more .body .out; .body:", "n = sub n one; jmp .top; .out:"),
    (".top:", "n = sub n one; more: bool = le one n; br more .top .out; .out:"),
];

pub(super) const DRILLS: &[&str] = &[
    // An expression or a copy, then something overwritten, then the same again.
    "x = add a b; {a|b|x} = {const 7|id c|add a b|call @echo c|load p}; y = add a b; print x y;",
    "{a|b} = sub a b; y = sub a b; print $ y;",
    "x = id a; {a|x} = {const 7|id c|add a b|call @echo c|load p}; y = add x b; print x a y;",
    "x = id a; y = id x; {a|x} = const 7; print y x a;",
    "x = id a; a = id b; b = id x; print a b;",
    "x = add a b; y = id x; x = mul a b; z = add a b; x = sub x z; print x y z;",
    "x = const 4; print x; x = const 5; y = const 4; {|.next:} print x y;",
    "x = add a b; print x; x = mul a b; print x; x = add a b; .next: print x;",
    // Expressions that only look the same.
    "x = {sub|div} a b; y = $ b a; print x y;",
    "x: bool = {lt|le|gt|ge} a b; y: bool = $ b a; z: bool = $ a a; w: bool = not x; print x y z w;",
    "g: float = fadd f f; x: float = fsub f g; y: float = fsub g f; z: float = fdiv f g; w: float = fdiv g f; print x y z w;",
    "g: float = fadd f f; x: bool = {flt|fle|fgt|fge} f g; y: bool = $ g f; print x y;",
    "{x = const 1; y: bool = const true|y: bool = const false; x = const 0}; print x y;",
    "{x = const 1; y: float = const 1|y: float = const 2.0; x = const 2|x: float = const 0.0; y: float = const -0.0}; print x y;",
    "x = call @echo a; y = call {@echo|@double} a; print x y;",
    "x: ptr<int> = alloc one; y: ptr<int> = alloc one; store x a; store y b; z = load x; print z; free x; free y;",
    // What holds on one path need not hold after a join.
    "br t .then .join; .then: x = add a b; print x; .join: y = add a b; print y;",
    "br t .then .else; .then: x = add a b; print x; jmp .join; .else: y = add a b; print y; .join:",
    "x = {add a b|id a}; br t .then .join; .then: {a|x} = const 7; .join: y = $; print x y;",
    "x = {add a b|id a}; [ y = $; print x y; a = add a c; ]",
    // A cell that changes between two reads, and one that is read between two writes.
    "{x = load p|x = id a; store p x}; {store p b|store q b|store r b|call @put q b|z = call @swap p b|p: ptr<int> = id r};
     y = load p; print x y;",
    "x = load p; br t .then .join; .then: store p b; .join: y = load p; print x y;",
    "x = call @peek p; store p b; y = call @peek p; print x y;",
    "store p a; {x = load p|x = load q|x = call @peek p|x = id a; p: ptr<int> = id r}; store p b; print x;",
    "store p a; br t .then .join; .then: store p b; .join:",
    // Code that only looks dead.
    "x = call @echo a; {|x = const 7; print x;}",
    "x = call @swap p a;",
    "x = call @double a; y = call @double b; print y;",
    "x = const 4; {x = add x a;|y = id x; x = id y;|.next: print x; x = id a;|.next: x = add x a;} print x;",
    "x = const 4; br t {.then .join|.join .then}; .then: x = const 5; .join: print x;",
    "x = const 4; y = const 5; [ print x; x = id y; y = add a n; ]",
    // Instructions with no operand.
    "print a; {nop|print}; print b;",
    // Folding, where the folder's own language computes otherwise.
    "{x = const -7; y = const 2|x = const 7; y = const -2|x = const -7; y = const -2|x = const 6; y = const 3};
     s = add x y; d = sub x y; m = mul x y; v = div x y; print s d m v;",
    "x = const {2|-3|5}; y = const 2; e: bool = eq x y; l: bool = lt x y; k: bool = le x y; g: bool = gt x y;
     h: bool = ge x y; print e l k g h;",
    "x: bool = const {true|false}; y: bool = const {true|false}; v: bool = and x y; w: bool = or x y; z: bool = not x;
     print v w z; br x .then .join; .then: print y; .join:",
    "x = {add huge huge|mul huge two|mul huge huge}; y: bool = lt x one; print x y;",
    "x = sub zero huge; y = sub huge x; z = sub y one; print y z;",
    "x = add huge one; y = div x one; print y;",
    "minus = const -1; least = add huge huge; x = div least minus; print x;",
    "no: bool = lt b a; br no .then .join; .then: x = const 7; y = const 0; z = div {x|a} y; print z; .join:",
    "{x: float = const 0.0; y: float = const 0.0|x: float = const -1.0; y: float = const 0.0|x: float = const 0.1; y: float = const 0.2
     |x: float = const 7; y: float = const 2|x: float = const 1e300; y: float = const -1e300};
     s: float = fadd x y; d: float = fsub x y; m: float = fmul x y; v: float = fdiv x y; print s d m v;",
    "y: float = const 0.0; x: float = {fdiv y y|const -0.0|const 1.0}; e: bool = feq x y; l: bool = flt x y; k: bool = fle x y;
     g: bool = fgt x y; h: bool = fge x y; print e l k g h;",
    // Algebra with one operand unknown.
    "k = const {0|1|-1|2}; s = add k a; d = sub a k; e = sub k a; m = mul a k; l = mul k a; v = div k a; print s d e m l v;",
    "k = const {1|-1|2|4}; x = sub a b; v = div x k; m = mul v k; print v m;",
    "d = sub a a; v = div a a; s = add a a; e: bool = eq a a; print d v s e;",
    "k: bool = const {true|false}; v: bool = and t k; w: bool = or t k; x: bool = and k t; y: bool = or k t; print v w x y;",
    "x: bool = not t; y: bool = not x; v: bool = and t x; w: bool = or t t; print y v w;",
    "g: float = {fdiv nought nought|fdiv f nought|fsub nought f; g: float = fmul g nought}; k: float = const 0.0;
     s: float = fadd g k; m: float = fmul g k; d: float = fsub g g; v: float = fdiv g g; w: float = fsub k g; print s m d v w;",
    "g: float = fdiv nought nought; x: bool = {feq|fle|fge} g g; y: bool = flt g f; z: bool = not y; print x z;",
    // A constant that is one no longer.
    "x = const 4; x = {add a b|id a|call @echo a|load p}; y = add x x; print y;",
    "br t .then .join; .then: a = const 4; .join: y = add a a; print y;",
    "x = {const 4|add a b}; br t .then .join; .then: x = const 5; .join: y = add x x; print y;",
    "br t .then .else; .then: x = const 4; jmp .join; .else: x = {const 5|id a}; .join: y = add x x; print y;",
    "x: float = const 0.0; br t .then .join; .then: x: float = const -0.0; .join: y: float = id x; print y;",
    "x = const 4; [ y = add x x; print y; x = {const 5|add x one}; ]",
    // Where phis go, and what becomes of them.
    "x = const 4; br t .outer .end; .outer: br t .then .join; .then: x = const 5; .join: print a; .end: print x;",
    "[ br t .then .join; .then: a = add a b; .join: ] print a;",
    "br t .then .join; .then: x = id a; .join: br t .use .end; .use: print x; .end:",
    "[ x = add a b; a = id b; b = id x; ] print a;",
    "x = id a; [ x = id a; a = add a b; ] print x;",
    "[ x = id a; a = id b; b = id x; {print a b;|} ] print a b;",
    // Invariant, and yet it must stay in its loop.
    "x = const 4; [ {print x;|} x = {add a b|const 5}; ] print x;",
    "[ x = add a b; print x; {x = add b c; print x|a = const 7|b = add b one}; ]",
    "x = const 4; [ br t .then .join; .then: x = add a b; .join: {print x;|} ] print x;",
    "[ br t .then .join; .then: a = const 7; .join: x = add a b; print x; ]",
    "x = const 4; [ br t .out .stay; .stay: x = add a b; ] print x;",
    "no: bool = lt b a; [ br no .then .join; .then: x = div a zero; print x; .join: ]",
    "no: bool = lt b a; w: ptr<int> = ptradd p b; [ br no .then .join; .then: x = load w; print x; .join: ]",
    "k = id n; [ x = div a k; print x; ]",
    "k = sub n a; w: ptr<int> = ptradd p k; [ x = load w; print x; ]",
    "[ x = load p; print x; {store p n|store q n|store p a|call @put p n|y = call @swap p n}; ]",
    "[ {x = call @echo a|print a|store p a|w: ptr<int> = alloc one; free w}; ]",
    // Loops that a preheader or a loop's body is easily got wrong for.
    "[ x = add a b; y = mul x c; print y; ]",
    "br t .top .other; .other: print a; [ x = add a b; print x; ]",
    "[ x = add a b; print x; t: bool = not t; br t .again .on; .again: a = add a c; jmp .top; .on: ]",
    "[ k = add n b; .inner: x = add k c; print x; t: bool = not t; br t .inner .on; .on: ]",
];
