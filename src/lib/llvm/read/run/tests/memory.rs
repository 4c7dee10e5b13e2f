//! Addresses, and each way to misuse memory.

use super::{assert_status, assert_undefined};

/// Starts a body with `%p`, a block of 16 bytes from `malloc`.
fn with_block(body: &str) -> String {
    format!("%p = call ptr @malloc(i64 16) {body}")
}

#[test]
fn getelementptr_scales_by_the_width_of_the_element() {
    for (ty, width) in [("i1", 1), ("i16", 2), ("i24", 4), ("i32", 4), ("ptr", 8), ("{ i32, i8 }", 8), ("[3 x i16]", 6)]
    {
        for index in ["3", "%three"] {
            let address = format!("%three = add i8 1, 2 %p = getelementptr {ty}, ptr null, i8 {index}");
            assert_status(&format!("{address} %x = ptrtoint ptr %p to i32 ret i32 %x"), 3 * width);
        }
    }
}

#[test]
fn memory_is_little_endian_bytes() {
    let body = "store i32 197121, ptr %p %q = getelementptr i8, ptr %p, i64 2 %b = load i8, ptr %q";
    assert_status(&with_block(&format!("{body} %x = zext i8 %b to i32 ret i32 %x")), 3);
}

#[test]
fn an_access_must_lie_inside_its_own_live_object() {
    for (body, message) in [
        ("%q = getelementptr i8, ptr %p, i64 16 load i8, ptr %q", "a load out of bounds: 1 bytes at offset 16"),
        ("%q = getelementptr i8, ptr %p, i64 12 store i64 0, ptr %q, align 4", "a store out of bounds"),
        ("%q = getelementptr i8, ptr %p, i64 -1 load i8, ptr %q", "at offset -1"),
        // This is the very address of the next block.
        ("call ptr @malloc(i64 16) %q = getelementptr i8, ptr %p, i64 4294967296 load i8, ptr %q", "out of bounds"),
        ("call void @free(ptr %p) call ptr @malloc(i64 16) load i8, ptr %p", "freed"),
        ("%q = call ptr @dangling() store i8 0, ptr %q", "whose function has returned"),
        (
            "%s = call ptr @llvm.stacksave.p0() %q = alloca i8, i8 2 call void @llvm.stackrestore.p0(ptr %s) load i8, ptr %q",
            "freed",
        ),
        ("call void @llvm.stackrestore.p0(ptr %p)", "`llvm.stackrestore`"),
        ("load i8, ptr null", "a load through a null pointer"),
        ("%q = getelementptr i8, ptr null, i64 4294967296 store i8 0, ptr %q", "a store through a null pointer"),
        ("store i8 0, ptr @constant", "a store to a constant"),
        ("%q = getelementptr i8, ptr %p, i64 4 load i64, ptr %q", "`align 8` is misaligned"),
        ("call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @constant, i64 4, i1 false)", "a read out of bounds"),
        (
            "%q = getelementptr i8, ptr %p, i64 1 call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 2, i1 false)",
            "overlap",
        ),
        ("store [2 x i64] [i64 -1, i64 -1], ptr %p call i64 @strlen(ptr %p)", "a string runs out of bounds"),
        ("store i8 1, ptr %p call i64 @strlen(ptr %p)", "never written"),
    ] {
        assert_undefined(&with_block(body), message);
    }
}

#[test]
fn a_pointer_may_stray_and_come_back_even_through_memory() {
    let body = "store i32 7, ptr %p
        %cell = call ptr @malloc(i64 8)
        %far = getelementptr i8, ptr %p, i64 -1234567890123456789
        store ptr %far, ptr %cell
        %loaded = load ptr, ptr %cell, !noundef !0
        %back = getelementptr i8, ptr %loaded, i64 1234567890123456789
        %x = load i32, ptr %back
        ret i32 %x";
    assert_status(&with_block(body), 7);
}

#[test]
fn inbounds_allows_the_end_of_an_object_and_no_more() {
    let there_and_back = |flags, offset: i64| {
        let there = format!("%q = getelementptr {flags} i8, ptr %p, i64 {offset}");
        with_block(&format!("{there} %r = getelementptr i8, ptr %q, i64 {} store i8 0, ptr %r", -offset))
    };
    assert_status(&there_and_back("inbounds", 16), 0);
    assert_status(&there_and_back("", 17), 0);
    assert_undefined(&there_and_back("inbounds", 17), "`inbounds`");
    assert_undefined(&there_and_back("inbounds", -1), "`inbounds`");
    assert_undefined(&there_and_back("nuw", -1), "`nuw`");
    let wrapping = "%i = shl i64 1, 61 %q = getelementptr inbounds i64, ptr %p, i64 %i load i8, ptr %q";
    assert_undefined(&with_block(wrapping), "`inbounds`");
}

#[test]
fn only_the_start_of_a_live_block_can_be_freed() {
    assert_status(&with_block("call void @free(ptr %p) call void @free(ptr null)"), 0);
    assert_undefined(&with_block("call void @free(ptr %p) call void @free(ptr %p)"), "already freed");
    assert_undefined(&with_block("%q = getelementptr i8, ptr %p, i64 8 call void @free(ptr %q)"), "at offset 8");
    assert_undefined("%p = alloca i8 call void @free(ptr %p)", "did not come from `malloc`");
    assert_undefined("call void @free(ptr @constant)", "did not come from `malloc`");
}

#[test]
fn an_absurd_malloc_gives_null() {
    assert_status("%p = call ptr @malloc(i64 -8) %null = icmp eq ptr %p, null %x = zext i1 %null to i32 ret i32 %x", 1);
}

#[test]
fn a_noundef_load_needs_every_byte_written() {
    let message = "a `!noundef` load reads is undef";
    // The first local lives in a register, and the others in memory.
    for place in ["alloca i32", "alloca i32, i8 2", "call ptr @malloc(i64 4)"] {
        assert_status(&format!("%p = {place} load i32, ptr %p"), 0);
        assert_status(&format!("%p = {place} store i32 5, ptr %p %x = load i32, ptr %p, !noundef !0 ret i32 %x"), 5);
        assert_undefined(&format!("%p = {place} load i32, ptr %p, !noundef !0"), message);
        assert_undefined(&format!("%p = {place} store i16 0, ptr %p load i32, ptr %p, !noundef !0"), message);
        assert_undefined(&format!("%p = {place} store i32 undef, ptr %p load i32, ptr %p, !noundef !0"), message);
        assert_undefined(&format!("%p = {place} store i32 poison, ptr %p %x = load i32, ptr %p ret i32 %x"), "poison");
    }
    let copied =
        "%q = alloca i64 store i64 0, ptr %q call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 8, i1 false)";
    assert_undefined(&with_block(&format!("{copied} load i64, ptr %q, !noundef !0")), message);
}

#[test]
fn lifetime_markers_discard_a_local() {
    let marked = |marker| {
        format!(
            "%p = alloca i32 store i32 1, ptr %p call void @llvm.lifetime.{marker}.p0(i64 4, ptr %p) %x = load i32, ptr %p ret i32 %x"
        )
    };
    assert_undefined(&marked("start"), "never written");
    assert_undefined(&marked("end"), "past its lifetime");
}
