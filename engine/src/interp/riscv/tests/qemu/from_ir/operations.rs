//! Functions of one operation each, for what the generator emits seldom or never.

/// Each line is the type of the result `%r`, and the instructions. They may use the values of [`function`].
const FLOATS: &str = "\
    FP: %r = fadd FP %a, %b
    FP: %r = fsub FP %a, %c
    FP: %r = fmul FP %a, %c
    FP: %r = call FP @llvm.sqrt(FP %b)
    FP: %r = call FP @llvm.fma(FP %a, FP %b, FP %c)
    FP: %x = fneg FP %c; %r = call FP @llvm.fma(FP %a, FP %b, FP %x)
    FP: %x = fneg FP %c; %r = call FP @llvm.fma(FP %x, FP %signed, FP %a)
    FP: %x = fneg FP %c; %y = fneg FP %unsigned; %r = call FP @llvm.fma(FP %x, FP %signed, FP %y)
    FP: %r = call FP @llvm.copysign(FP %a, FP %c)
    FP: %r = fneg FP %signed
    FP: %x = call FP @llvm.fabs(FP %b); %y = fneg FP %a; %r = fdiv FP %x, %y
    FP: %r = call FP @llvm.minimumnum(FP %a, FP %c)
    FP: %r = call FP @llvm.maximumnum(FP %a, FP %c)
    FP: %r = call FP @llvm.minimum(FP %a, FP %c)
    FP: %r = call FP @llvm.maximum(FP %a, FP %c)
    FP: %r = call FP @llvm.rint(FP %a)
    i1: %r = fcmp oeq FP %a, %b
    i1: %r = fcmp olt FP %a, %b
    i1: %r = fcmp ole FP %a, %b
    i1: %r = call i1 @llvm.is.fpclass(FP %c, i32 408)
    i32: %r = fptosi FP %a to i32
    i32: %r = fptoui FP %a to i32
    iXLEN: %r = fptoui FP %b to iXLEN
    FP: %x = load iXLEN, ptr %in; %r = sitofp iXLEN %x to FP
    FP: %x = load iXLEN, ptr %in; %r = uitofp iXLEN %x to FP";

const INTEGERS: &str = "\
    INT: %r = atomicrmw xchg ptr %in, INT %n monotonic
    INT: %r = atomicrmw add ptr %in, INT %n monotonic
    INT: %r = atomicrmw and ptr %in, INT %n monotonic
    INT: %r = atomicrmw or ptr %in, INT %n monotonic
    INT: %r = atomicrmw xor ptr %in, INT %n monotonic
    INT: %r = atomicrmw min ptr %in, INT %n monotonic
    INT: %r = atomicrmw max ptr %in, INT %n monotonic
    INT: %r = atomicrmw umin ptr %in, INT %n monotonic
    INT: %r = atomicrmw umax ptr %in, INT %n monotonic
    INT: %x = and INT %n, 3; %y = cmpxchg ptr %in, INT %x, INT %n monotonic monotonic; %r = extractvalue { INT, i1 } %y, 0";

const OTHERS: &str = "\
    float: %r = call float @llvm.roundeven(float %a)
    i32: %r = call i32 @llvm.lround.i32.f32(float %a)
    i64: %r = call i64 @llvm.llround.i64.f32(float %a)
    iXLEN: %r = call iXLEN @llvm.lrint.iXLEN.f32(float %a)
    i64: %r = call i64 @llvm.llrint.i64.f32(float %a)
    half: %r = fptrunc float %b to half
    half: %x = load double, ptr %in; %r = fptrunc double %x to half
    float: %x = sitofp i32 %i to double; %r = fptrunc double %x to float
    double: %x = load half, ptr %in; %r = fpext half %x to double
    i64: %x = fpext float %b to double; %y = bitcast double %x to i64; %r = add i64 %y, 1
    double: %x = load i64, ptr %in; %y = add i64 %x, 1; %z = bitcast i64 %y to double; %r = fadd double %z, %z
    i32: %r = call i32 @llvm.ctlz(i32 %i, i1 true)
    i32: %r = call i32 @llvm.cttz(i32 %i, i1 true)
    i32: %x = or i32 %j, 1; %y = and i32 %x, 255; %r = sdiv i32 %i, %y
    i32: %r = freeze i32 %i
    i64: %r = ptrtoint ptr %in to i64
    ptr: %x = inttoptr i32 %i to ptr; %r = call ptr @llvm.ptrmask(ptr %x, iXLEN -16)
    i8: call void @llvm.memcpy.inline(ptr %out, ptr %in, i32 11, i1 false); %r = load i8, ptr %out
    i32: %r = call i32 @llvm.vector.reduce.smin(<4 x i32> %v)
    i32: %r = call i32 @llvm.vector.reduce.umax(<4 x i32> %v)
    float: %x = sitofp <4 x i32> %v to <4 x float>; %r = call float @llvm.vector.reduce.fadd(float %a, <4 x float> %x)
    float: %x = bitcast <4 x i32> %v to <4 x float>; %r = call float @llvm.vector.reduce.fmin(<4 x float> %x)
    float: %x = bitcast <4 x i32> %v to <4 x float>; %r = call float @llvm.vector.reduce.fmax(<4 x float> %x)
    float: %x = bitcast <4 x i32> %v to <4 x float>; %r = call float @llvm.vector.reduce.fminimum(<4 x float> %x)
    float: %x = bitcast <4 x i32> %v to <4 x float>; %r = call float @llvm.vector.reduce.fmaximum(<4 x float> %x)
    <2 x i32>: %r = call <2 x i32> @llvm.vector.extract.v2i32.v4i32(<4 x i32> %v, i64 2)
    <4 x i32>: %r = call <4 x i32> @llvm.vector.insert.v4i32.v2i32(<4 x i32> %v, <2 x i32> <i32 1, i32 2>, i64 2)
    <4 x i32>: %r = insertelement <4 x i32> poison, i32 %i, i32 1
    <4 x i32>: %r = call <4 x i32> @llvm.ctpop(<4 x i32> %v)
    <4 x i32>: %r = call <4 x i32> @llvm.cttz(<4 x i32> %v, i1 false)
    <16 x i8>: %x = bitcast <4 x i32> %v to <16 x i8>; %r = call <16 x i8> @llvm.bitreverse(<16 x i8> %x)
    <4 x i32>: %r = call <4 x i32> @llvm.bswap(<4 x i32> %v)
    <4 x i32>: %r = call <4 x i32> @llvm.fshl(<4 x i32> %v, <4 x i32> %v, <4 x i32> %v)";

/// Its arguments are integers, which every ABI passes alike.
fn function(number: usize, line: &str, [float, integer]: [&str; 2], xlen: u32) -> String {
    let (ty, instructions) = line.trim().split_once(": ").unwrap();
    let text = format!(
        "define void @f{number}(ptr %out, ptr %in, i32 %i, i32 %j, INT %n) nounwind {{
entry:
  %v = load <4 x i32>, ptr %in
  %c = load FP, ptr %in
  %signed = sitofp i32 %i to FP
  %unsigned = uitofp i32 %j to FP
  %a = fmul FP %signed, 0.75
  %b = fdiv FP %unsigned, 3.0
  {}
  store {ty} %r, ptr %out
  ret void
}}
",
        instructions.replace("; ", "\n  ")
    );
    text.replace("FP", float).replace("INT", integer).replace("XLEN", &xlen.to_string())
}

/// They are called `fN`, from 0 on.
pub(super) fn all(xlen: u32) -> Vec<String> {
    let floats = ["half", "float", "double"].map(|ty| (FLOATS, [ty, "i32"]));
    let integers = ["i8", "i16", "iXLEN"].map(|ty| (INTEGERS, ["float", ty]));
    let tables = floats.into_iter().chain(integers).chain([(OTHERS, ["float", "i32"])]);
    let lines = tables.flat_map(|(table, types)| table.lines().map(move |line| (line, types)));
    lines.enumerate().map(|(number, (line, types))| function(number, line, types, xlen)).collect()
}
