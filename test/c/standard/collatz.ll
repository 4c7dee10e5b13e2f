; ModuleID = 'collatz.c'
source_filename = "collatz.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@.str = private unnamed_addr constant [4 x i8] c"%d\0A\00", align 1, !dbg !0

; Function Attrs: noinline nounwind optnone uwtable
define dso_local i32 @main(i32 noundef %0, ptr noundef %1) #0 !dbg !17 {
  %3 = alloca i32, align 4
  %4 = alloca i32, align 4
  %5 = alloca ptr, align 8
  %6 = alloca i64, align 8
  %7 = alloca i32, align 4
  store i32 0, ptr %3, align 4
  store i32 %0, ptr %4, align 4
    #dbg_declare(ptr %4, !24, !DIExpression(), !25)
  store ptr %1, ptr %5, align 8
    #dbg_declare(ptr %5, !26, !DIExpression(), !27)
    #dbg_declare(ptr %6, !28, !DIExpression(), !30)
  %8 = load ptr, ptr %5, align 8, !dbg !31
  %9 = getelementptr inbounds ptr, ptr %8, i64 1, !dbg !31
  %10 = load ptr, ptr %9, align 8, !dbg !31
  %11 = call i32 @atoi(ptr noundef %10) #3, !dbg !32
  %12 = sext i32 %11 to i64, !dbg !32
  store i64 %12, ptr %6, align 8, !dbg !30
    #dbg_declare(ptr %7, !33, !DIExpression(), !34)
  store i32 0, ptr %7, align 4, !dbg !34
  br label %13, !dbg !35

13:                                               ; preds = %27, %2
  %14 = load i64, ptr %6, align 8, !dbg !36
  %15 = icmp ne i64 %14, 1, !dbg !37
  br i1 %15, label %16, label %31, !dbg !35

16:                                               ; preds = %13
  %17 = load i64, ptr %6, align 8, !dbg !38
  %18 = srem i64 %17, 2, !dbg !40
  %19 = icmp eq i64 %18, 0, !dbg !41
  br i1 %19, label %20, label %23, !dbg !38

20:                                               ; preds = %16
  %21 = load i64, ptr %6, align 8, !dbg !42
  %22 = sdiv i64 %21, 2, !dbg !43
  br label %27, !dbg !38

23:                                               ; preds = %16
  %24 = load i64, ptr %6, align 8, !dbg !44
  %25 = mul nsw i64 3, %24, !dbg !45
  %26 = add nsw i64 %25, 1, !dbg !46
  br label %27, !dbg !38

27:                                               ; preds = %23, %20
  %28 = phi i64 [ %22, %20 ], [ %26, %23 ], !dbg !38
  store i64 %28, ptr %6, align 8, !dbg !47
  %29 = load i32, ptr %7, align 4, !dbg !48
  %30 = add nsw i32 %29, 1, !dbg !48
  store i32 %30, ptr %7, align 4, !dbg !48
  br label %13, !dbg !35, !llvm.loop !49

31:                                               ; preds = %13
  %32 = load i32, ptr %7, align 4, !dbg !52
  %33 = call i32 (ptr, ...) @printf(ptr noundef @.str, i32 noundef %32), !dbg !53
  ret i32 0, !dbg !54
}

; Function Attrs: nounwind willreturn memory(read)
declare i32 @atoi(ptr noundef) #1

declare i32 @printf(ptr noundef, ...) #2

attributes #0 = { noinline nounwind optnone uwtable "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nounwind willreturn memory(read) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #2 = { "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { nounwind willreturn memory(read) }

!llvm.dbg.cu = !{!7}
!llvm.module.flags = !{!9, !10, !11, !12, !13, !14, !15}
!llvm.ident = !{!16}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(scope: null, file: !2, line: 12, type: !3, isLocal: true, isDefinition: true)
!2 = !DIFile(filename: "collatz.c", directory: ".", checksumkind: CSK_MD5, checksum: "4df9b11699344509c207d36bd38cecd9")
!3 = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, size: 32, elements: !5)
!4 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!5 = !{!6}
!6 = !DISubrange(count: 4)
!7 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, producer: "Debian clang version 19.1.7 (3~deb12u1)", isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, globals: !8, splitDebugInlining: false, nameTableKind: None)
!8 = !{!0}
!9 = !{i32 7, !"Dwarf Version", i32 5}
!10 = !{i32 2, !"Debug Info Version", i32 3}
!11 = !{i32 1, !"wchar_size", i32 4}
!12 = !{i32 8, !"PIC Level", i32 2}
!13 = !{i32 7, !"PIE Level", i32 2}
!14 = !{i32 7, !"uwtable", i32 2}
!15 = !{i32 7, !"frame-pointer", i32 2}
!16 = !{!"Debian clang version 19.1.7 (3~deb12u1)"}
!17 = distinct !DISubprogram(name: "main", scope: !2, file: !2, line: 5, type: !18, scopeLine: 5, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !7, retainedNodes: !23)
!18 = !DISubroutineType(types: !19)
!19 = !{!20, !20, !21}
!20 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!21 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !22, size: 64)
!22 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !4, size: 64)
!23 = !{}
!24 = !DILocalVariable(name: "argc", arg: 1, scope: !17, file: !2, line: 5, type: !20)
!25 = !DILocation(line: 5, column: 14, scope: !17)
!26 = !DILocalVariable(name: "argv", arg: 2, scope: !17, file: !2, line: 5, type: !21)
!27 = !DILocation(line: 5, column: 27, scope: !17)
!28 = !DILocalVariable(name: "n", scope: !17, file: !2, line: 6, type: !29)
!29 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!30 = !DILocation(line: 6, column: 8, scope: !17)
!31 = !DILocation(line: 6, column: 17, scope: !17)
!32 = !DILocation(line: 6, column: 12, scope: !17)
!33 = !DILocalVariable(name: "steps", scope: !17, file: !2, line: 7, type: !20)
!34 = !DILocation(line: 7, column: 7, scope: !17)
!35 = !DILocation(line: 8, column: 3, scope: !17)
!36 = !DILocation(line: 8, column: 10, scope: !17)
!37 = !DILocation(line: 8, column: 12, scope: !17)
!38 = !DILocation(line: 9, column: 9, scope: !39)
!39 = distinct !DILexicalBlock(scope: !17, file: !2, line: 8, column: 18)
!40 = !DILocation(line: 9, column: 11, scope: !39)
!41 = !DILocation(line: 9, column: 15, scope: !39)
!42 = !DILocation(line: 9, column: 22, scope: !39)
!43 = !DILocation(line: 9, column: 24, scope: !39)
!44 = !DILocation(line: 9, column: 34, scope: !39)
!45 = !DILocation(line: 9, column: 32, scope: !39)
!46 = !DILocation(line: 9, column: 36, scope: !39)
!47 = !DILocation(line: 9, column: 7, scope: !39)
!48 = !DILocation(line: 10, column: 10, scope: !39)
!49 = distinct !{!49, !35, !50, !51}
!50 = !DILocation(line: 11, column: 3, scope: !17)
!51 = !{!"llvm.loop.mustprogress"}
!52 = !DILocation(line: 12, column: 18, scope: !17)
!53 = !DILocation(line: 12, column: 3, scope: !17)
!54 = !DILocation(line: 13, column: 3, scope: !17)
