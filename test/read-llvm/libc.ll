; Formats, numbers read from strings, and the other library routines. libc.out is what glibc gives.
@s0 = constant [32 x i8] c"%d %i %u %ld %lld %hd %hhu %zu\0A\00"
@s1 = constant [56 x i8] c"[%5d] [%-5d] [%05d] [%+d] [% d] [%.3d] [%08.3d] [%.0d]\0A\00"
@s2 = constant [31 x i8] c"%x %X %#x %#x %o %#o %#06x %%\0A\00"
@s3 = constant [5 x i8] c"word\00"
@s4 = constant [51 x i8] c"[%s] [%6s] [%-6s] [%.2s] [%*d] [%*d] [%.*s] %c %p\0A\00"
@s5 = constant [43 x i8] c"%f %.0f %.0f %#.0f %.17f %010.2f %+.1f %f\0A\00"
@s6 = constant [26 x i8] c"%e %.0e %.0e %.17e %E %e\0A\00"
@s7 = constant [33 x i8] c"%g %g %g %g %g %.3g %#g %.0g %G\0A\00"
@s8 = constant [15 x i8] c"%f %06f %F %e\0A\00"
@s9 = constant [6 x i8] c" -12x\00"
@s10 = constant [2 x i8] c"+\00"
@s11 = constant [20 x i8] c"9223372036854775807\00"
@s12 = constant [20 x i8] c"9223372036854775808\00"
@s13 = constant [21 x i8] c"-9223372036854775808\00"
@s14 = constant [43 x i8] c"-99999999999999999999999999999999999999999\00"
@s15 = constant [5 x i8] c"0x1F\00"
@s16 = constant [3 x i8] c"0x\00"
@s17 = constant [4 x i8] c"017\00"
@s18 = constant [3 x i8] c"zz\00"
@s19 = constant [7 x i8] c"1.5e3x\00"
@s20 = constant [3 x i8] c".5\00"
@s21 = constant [3 x i8] c"5.\00"
@s22 = constant [2 x i8] c".\00"
@s23 = constant [3 x i8] c"1e\00"
@s24 = constant [6 x i8] c"-1e+2\00"
@s25 = constant [6 x i8] c"1e999\00"
@s26 = constant [7 x i8] c"1e-999\00"
@s27 = constant [6 x i8] c"0e999\00"
@s28 = constant [10 x i8] c"-Infinity\00"
@s29 = constant [6 x i8] c"infin\00"
@s30 = constant [9 x i8] c"nan(a_1)\00"
@s31 = constant [8 x i8] c"0x1.8p1\00"
@s32 = constant [3 x i8] c"0x\00"
@s33 = constant [21 x i8] c"0x1.00000000000008p0\00"
@s34 = constant [31 x i8] c"0x1.000000000000080000000001p0\00"
@s35 = constant [12 x i8] c"0x1.8p-1074\00"
@s36 = constant [10 x i8] c"0x1p-1075\00"
@s37 = constant [24 x i8] c"0x1.fffffffffffff8p1023\00"
@scanned = constant [38 x i8] c"%s: %lld after %ld bytes, errno = %d\0A\00"
@scanned.double = constant [39 x i8] c"%s: %.17g after %ld bytes, errno = %d\0A\00"
@five = constant [16 x i8] c"%d %s %ld %d %s\00"
@text = constant [7 x i8] c"abcdef\00"
@stdout = external global ptr

declare i32 @printf(ptr, ...)
declare i32 @snprintf(ptr, i64, ptr, ...)
declare i32 @putchar(i32)
declare i32 @puts(ptr)
declare i32 @fputs(ptr, ptr)
declare i64 @fwrite(ptr, i64, i64, ptr)
declare i32 @fflush(ptr)
declare i64 @write(i32, ptr, i64)
declare i64 @strtoll(ptr, ptr, i32)
declare double @strtod(ptr, ptr)
declare ptr @__errno_location()
declare i64 @strlen(ptr)
declare i32 @strcmp(ptr, ptr)
declare ptr @strchr(ptr, i32)
declare ptr @memchr(ptr, i32, i64)
declare ptr @calloc(i64, i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)
declare void @exit(i32)

define i64 @distance(ptr %start, ptr %cell) {
  %end = load ptr, ptr %cell
  %from = ptrtoint ptr %start to i64
  %to = ptrtoint ptr %end to i64
  %length = sub i64 %to, %from
  ret i64 %length
}

define void @integer(ptr %text, i32 %base) {
  %end = alloca ptr
  %errno = call ptr @__errno_location()
  store i32 0, ptr %errno
  %value = call i64 @strtoll(ptr %text, ptr %end, i32 %base)
  %code = load i32, ptr %errno
  %length = call i64 @distance(ptr %text, ptr %end)
  call i32 (ptr, ...) @printf(ptr @scanned, ptr %text, i64 %value, i64 %length, i32 %code)
  ret void
}

define void @double(ptr %text) {
  %end = alloca ptr
  %errno = call ptr @__errno_location()
  store i32 0, ptr %errno
  %value = call double @strtod(ptr %text, ptr %end)
  %code = load i32, ptr %errno
  %length = call i64 @distance(ptr %text, ptr %end)
  call i32 (ptr, ...) @printf(ptr @scanned.double, ptr %text, double %value, i64 %length, i32 %code)
  ret void
}

define void @strings() {
  %small = call ptr @calloc(i64 2, i64 2)
  %needed = call i32 (ptr, i64, ptr, ...) @snprintf(ptr %small, i64 4, ptr @text)
  %buffer = call ptr @realloc(ptr %small, i64 100)
  %length = call i64 @strlen(ptr %buffer)
  %order = call i32 @strcmp(ptr %buffer, ptr @text)
  %less = lshr i32 %order, 31
  %tail = call ptr @strchr(ptr @text, i32 101)
  call i32 (ptr, ...) @printf(ptr @five, i32 %needed, ptr %buffer, i64 %length, i32 %less, ptr %tail)
  call i32 @putchar(i32 10)
  %found = call ptr @memchr(ptr @text, i32 99, i64 6)
  %file = load ptr, ptr @stdout
  call i32 @fputs(ptr %found, ptr %file)
  call i64 @fwrite(ptr @text, i64 2, i64 2, ptr %file)
  call i32 @fflush(ptr null)
  call i64 @write(i32 1, ptr @text, i64 1)
  call i32 @puts(ptr %buffer)
  call void @free(ptr %buffer)
  call void @free(ptr null)
  ret void
}

define i32 @main() {
  call i32 (ptr, ...) @printf(ptr @s0, i32 -1, i32 2, i32 -1, i64 -9223372036854775808, i64 5, i32 65535, i32 257, i64 -1)
  call i32 (ptr, ...) @printf(ptr @s1, i32 -42, i32 -42, i32 -42, i32 7, i32 7, i32 7, i32 7, i32 0)
  call i32 (ptr, ...) @printf(ptr @s2, i32 255, i32 255, i32 255, i32 0, i32 8, i32 8, i32 10)
  call i32 (ptr, ...) @printf(ptr @s4, ptr @s3, ptr @s3, ptr @s3, ptr @s3, i32 3, i32 1, i32 -3, i32 1, i32 -1, ptr @s3, i32 321, ptr null)
  call i32 (ptr, ...) @printf(ptr @s5, double 1.5, double 0.5, double 1.5, double 2.0, double 0.1, double -3.14159, double 0.25, double -0.0)
  call i32 (ptr, ...) @printf(ptr @s6, double 0.0, double 2.5, double 9.5, double 1.0e300, double 1.0e-5, double 4.9e-324)
  call i32 (ptr, ...) @printf(ptr @s7, double 100000.0, double 1000000.0, double 0.0001, double 0.00001, double 0.0, double 999.9, double 1.0, double 25.0, double 1.5e-10)
  call i32 (ptr, ...) @printf(ptr @s8, double 0x7FF0000000000000, double 0xFFF0000000000000, double 0x7FF8000000000000, double 0x7FF8000000000000)
  call void @integer(ptr @s9, i32 10)
  call void @integer(ptr @s10, i32 10)
  call void @integer(ptr @s11, i32 10)
  call void @integer(ptr @s12, i32 10)
  call void @integer(ptr @s13, i32 10)
  call void @integer(ptr @s14, i32 10)
  call void @integer(ptr @s15, i32 0)
  call void @integer(ptr @s16, i32 16)
  call void @integer(ptr @s17, i32 0)
  call void @integer(ptr @s18, i32 36)
  call void @double(ptr @s19)
  call void @double(ptr @s20)
  call void @double(ptr @s21)
  call void @double(ptr @s22)
  call void @double(ptr @s23)
  call void @double(ptr @s24)
  call void @double(ptr @s25)
  call void @double(ptr @s26)
  call void @double(ptr @s27)
  call void @double(ptr @s28)
  call void @double(ptr @s29)
  call void @double(ptr @s30)
  call void @double(ptr @s31)
  call void @double(ptr @s32)
  call void @double(ptr @s33)
  call void @double(ptr @s34)
  call void @double(ptr @s35)
  call void @double(ptr @s36)
  call void @double(ptr @s37)
  call void @strings()
  call void @exit(i32 0)
  unreachable
}
