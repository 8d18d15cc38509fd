//! Random C functions without undefined behaviour, whose branches and loops differ from lane to lane.

use arbitrary::Unstructured;

use crate::generate::bytes;

/// How many words each lane may use through `p`.
pub const WORDS: usize = 8;

pub const PRELUDE: &str = "
typedef unsigned u32; typedef unsigned long long u64; typedef unsigned short u16; typedef unsigned char u8;
#ifdef __AMDGCN__
#define GLOBAL __attribute__((address_space(1)))
#define UNIFORM(x) __builtin_amdgcn_readfirstlane(x)
#else
#define GLOBAL
#define UNIFORM(x) (x)
#endif
#define F32(x) __builtin_bit_cast(u32, (float)(x))
#define F64(x) (u32)(__builtin_bit_cast(u64, (double)(x)) >> 17)
#define F16(x) (u32)__builtin_bit_cast(u16, (_Float16)(x))
#define HALF(x) (_Float16)(short)((x) & 0x3ff)
#define REAL(x) ((float)(int)(x) * 0.37f)
static inline __attribute__((always_inline)) u32 swap(GLOBAL u32 *at, u32 expected, u32 value) {
  __atomic_compare_exchange_n(at, &expected, value, 0, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
  return expected;
}
";

/// `@` is an expression and `#` a constant.
const EXPRESSIONS: &[&str] = &[
    "(@ + @)",
    "(@ - @)",
    "(@ * @)",
    "(@ & @)",
    "(@ | @)",
    "(@ ^ @)",
    "(~@)",
    "(@ << (@ & 31))",
    "(@ >> (@ & 31))",
    "(u32)((int)@ >> (@ & 31))",
    "((@ >> (# & 31)) & 0xff)",
    "((@ & 0xffffff) * (@ & 0xffff))",
    "(u32)(((u64)@ * @) >> 32)",
    "(u32)(((long long)(int)@ * (int)@) >> 32)",
    "(u32)((w + @) >> (@ & 63))",
    "(u32)((long long)(w << (@ & 63)) >> 29)",
    "(u32)(u16)((u16)@ + (u16)@)",
    "(u32)(u16)((u32)(u16)@ * (u8)@)",
    "(u32)(short)@",
    "(u32)(signed char)@",
    "(@ / 7)",
    "(u32)__builtin_popcount(@)",
    "(u32)__builtin_clz(@ | 1)",
    "(u32)__builtin_ctz(@ | 1 << 20)",
    "__builtin_bswap32(@)",
    "__builtin_bitreverse32(@)",
    "__builtin_rotateright32(@, @)",
    "__builtin_elementwise_min(@, @)",
    "(u32)__builtin_elementwise_max((int)@, (int)@)",
    "__builtin_elementwise_add_sat(@, @)",
    "(u32)__builtin_elementwise_sub_sat((int)@, (int)@)",
    "(? ? @ : @)",
    "(u32)?",
    "p[@ & 7]",
    "(u32)((GLOBAL u8 *)p)[@ & 31]",
    "t[@ & 3]",
    "F32(REAL(@) + (float)@)",
    "F32(REAL(@) / (float)(@ | 1))",
    "F32(__builtin_sqrtf((float)@))",
    "F32(__builtin_fmaf(REAL(@), REAL(@), -(float)(@ | 1)))",
    "F32(__builtin_floorf(REAL(@)) - __builtin_rintf(REAL(@)) + __builtin_roundf(REAL(@)))",
    "F32(__builtin_ldexpf(REAL(@), (@ & 255) - 200))",
    "F32(__builtin_fminf(REAL(@ | 1), __builtin_fabsf(REAL(@))))",
    "F32((float)w)",
    "F64((double)@ / (double)(@ | 1) + __builtin_ceil(REAL(@)))",
    "F64(__builtin_sqrt((double)w))",
    "F16(HALF(@) * (_Float16)0.37f)",
    "F16(HALF(@) / HALF(@ | 1))",
    "(u32)(int)REAL(@)",
];

/// A `?` that no space precedes is a condition.
const CONDITIONS: &[&str] = &[
    "(@ < @)",
    "((int)@ >= (int)@)",
    "((@ & 3) == (@ & 3))",
    "((@ & 4) != 0)",
    "((u16)@ > (u16)@)",
    "(w > @)",
    "((u & 2) != 0)",
    "(? &&?)",
    "(? ||?)",
    "f",
    "(!f)",
];

/// `$` is a variable and `%` a list of statements. Those with a body come last.
const STATEMENTS: &[&str] = &[
    "$ = @;",
    "$ += @;",
    "$ ^= @;",
    "f =?;",
    "w = w * 3 + @;",
    "p[@ & 7] = @;",
    "((GLOBAL u8 *)p)[@ & 31] = @;",
    "t[@ & 3] = @;",
    "$ ^= __atomic_fetch_add(&p[@ & 7], @, __ATOMIC_RELAXED);",
    "__atomic_fetch_max(&p[@ & 7], @, __ATOMIC_SEQ_CST);",
    "$ += __atomic_fetch_nand(&p[@ & 7], @, __ATOMIC_ACQUIRE);",
    "$ += __atomic_exchange_n((GLOBAL u8 *)p + (@ & 31), @, __ATOMIC_RELEASE);",
    "$ += swap(&p[@ & 7], p[@ & 7], @);",
    "if (?) { % }",
    "if (?) { % } else { % }",
    "for (u32 n = @ & 7; n; n--) { % $ += n; }",
    "for (u32 n = 0; n < (u & 3) + 2; n++) { % if (?) break; % }",
    "for (u32 n = 0; n < 5; n++) { if (?) continue; % if (?) return @; }",
];
const SIMPLE_STATEMENTS: usize = 13;

struct Writer<'a> {
    u: Unstructured<'a>,
    text: String,
}

impl Writer<'_> {
    fn expand(&mut self, choices: &[&str], depth: u32) {
        let mut previous = ' ';
        for letter in self.u.choose(choices).unwrap().chars() {
            let deeper = depth > 0 && self.u.ratio(2, 3).unwrap();
            match letter {
                '@' if deeper => self.expand(EXPRESSIONS, depth.min(2) - 1),
                '@' => self.expand(&["$", "$", "$", "$", "u", "#"], 0),
                '?' if previous != ' ' => {
                    self.expand(if deeper { CONDITIONS } else { &CONDITIONS[..7] }, depth.min(2).saturating_sub(1))
                }
                '$' => self.expand(&["a", "b", "c"], 0),
                '#' => {
                    self.expand(&["1u", "3u", "17u", "255u", "0x8000u", "0x80000000u", "0xfffffff0u", "0x9e3779b9u"], 0)
                }
                '%' => {
                    for _ in 0..self.u.int_in_range(1..=2).unwrap() {
                        self.expand(
                            if depth > 1 { STATEMENTS } else { &STATEMENTS[..SIMPLE_STATEMENTS] },
                            depth.saturating_sub(1),
                        );
                    }
                }
                _ => self.text.push(letter),
            }
            previous = letter;
        }
    }
}

/// The function `k<index>`. Its argument `u` must be the same in all lanes.
pub fn kernel(index: usize) -> String {
    let bytes = bytes(0, index as u64);
    let mut writer = Writer { u: Unstructured::new(&bytes), text: String::new() };
    writer.expand(&["for (u32 n = a & 3; n < 4 + (b & 3); n++) { if (?) { % } else { % } $ += n; } %"], 3);
    writer.expand(&STATEMENTS[SIMPLE_STATEMENTS..], 3);
    format!(
        "u32 k{index}(u32 a, u32 b, u32 c, u32 u, GLOBAL u32 *p) {{
           u = UNIFORM(u); u64 w = (u64)a << 32 | c; _Bool f = b & 8; u32 t[4] = {{a, b, c, u}};
           {}
           return a + 3 * b + 5 * c + f + (u32)(w >> 17);
         }}\n",
        writer.text
    )
}
