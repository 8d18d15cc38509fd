use super::*;

/// Zeros, denormals, numbers near 1, the largest numbers, infinities and NaNs, with either sign, and some others.
fn floats(width: u32) -> Vec<u64> {
    let (infinity, nan) = (float::infinity(width), float::quiet_nan(width));
    let (least_normal, one) = (1 << infinity.trailing_zeros(), infinity >> 1 & infinity);
    let edges =
        [0, 1, least_normal - 1, least_normal, one - 1, one, one + 1, infinity - 1, infinity, infinity + 1, nan];
    let others = (1..6u64).map(|seed| seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (65 - width));
    edges.into_iter().chain(others).flat_map(|bits| [bits, bits | 1 << (width - 1)]).collect()
}

#[test]
fn the_host_computes_what_the_software_does() {
    use FloatOp::*;
    let fused = |negate_product, negate_addend| MultiplyAdd(Fused { addend: 2, negate_product, negate_addend });
    let ops = [Add, Sub, Mul, Div, Sqrt, Min, Max, fused(false, false), fused(true, false), fused(true, true)];
    let ops = ops.into_iter().chain([true, false].map(|signed| FromInt { signed })).chain(Cond::CODES.map(Compare));
    for (op, width) in ops.flat_map(|op| [(op, 32), (op, 64)]) {
        let (values, context) = (floats(width), Context::exact(width, width));
        let thirds = if matches!(op, MultiplyAdd(_)) { &values[..] } else { &[0] };
        for (&a, &b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
            for arguments in thirds.iter().map(|&c| [a, b, c]) {
                let software = op.in_software(arguments.map(Word::known), context, false).bits;
                assert_eq!(host::compute(op, arguments, context), Some(software), "{op:?} {arguments:x?}");
            }
        }
    }
}

#[test]
fn remainders_fractions_and_bfloats_agree_with_the_host() {
    let brain = FloatMode { is_bfloat: true, ..FloatMode::default() };
    let canonical = |value: f32| if value.is_nan() { float::quiet_nan(32) } else { value.to_bits().into() };
    for (a, b) in floats(32).into_iter().flat_map(|a| floats(32).into_iter().map(move |b| (a, b))) {
        let (x, y, arguments) = (f32::from_bits(a as u32), f32::from_bits(b as u32), [a, b, 0].map(Word::known));
        let result = |op: FloatOp| op.apply(arguments, Context::exact(32, 32)).bits;
        assert_eq!(result(FloatOp::Rem), canonical(x % y), "{x} {y}");
        assert_eq!(float::is_nan(result(FloatOp::Minimum), 32), x.is_nan() || y.is_nan());
        if x.is_finite() && x != 0.0 {
            let fraction = f64::from(f32::from_bits(result(FloatOp::Fraction) as u32));
            assert!((0.5..1.0).contains(&fraction.abs()));
            assert_eq!(fraction * 2f64.powi(result(FloatOp::Exponent) as i32), f64::from(x));
            let nearest_even = (a + 0x7fff + (a >> 16 & 1)) >> 16;
            assert_eq!(FloatOp::Resize.apply_in(brain, arguments, Context::exact(32, 16)).bits, nearest_even);
        }
        let flushing = FloatMode { flushes_arguments: true, flushes_result: true, ..FloatMode::default() };
        let flush = |value: f32| if value.is_subnormal() { 0f32.copysign(value) } else { value };
        let sum = FloatOp::Add.apply_in(flushing, arguments, Context::exact(32, 32)).bits;
        assert_eq!(sum, canonical(flush(flush(x) + flush(y))), "{x} {y}");
    }
}

#[test]
fn integers_of_odd_widths_wrap_and_break_flags_as_their_numbers_do() {
    for width in [1, 3, 5] {
        let signed = |bits: u64| Word::known(bits).sign_extend(width).bits as i64;
        for (a, b) in (0..1 << width).flat_map(|a| (0..1 << width).map(move |b| (a, b))) {
            let (x, y, by) = (signed(a), signed(b), b % u64::from(width));
            let cases = [(IntOp::Add, x + y), (IntOp::Sub, x - y), (IntOp::Mul, x * y), (IntOp::Shl, x << by)];
            for (op, exact) in cases.into_iter().chain([(IntOp::Sra, x >> by), (IntOp::Min, x.min(y))]) {
                let context = Context { flags: MiFlags::NSW, ..Context::exact(width, width) };
                let result = Op::Int(op).apply([a, b, 0].map(Word::known), context).zero_extend(width);
                assert_eq!(signed(result.bits), signed(exact as u64), "{op:?} {x} {y}");
                assert_eq!(result.is_defined(), signed(exact as u64) == exact, "{op:?} {x} {y}");
            }
        }
    }
}
