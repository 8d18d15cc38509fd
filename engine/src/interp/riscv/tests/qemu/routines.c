// The routines of compiler-rt and the C library that integer code calls.

typedef unsigned long long u64;
typedef long long i64;

void *memmove(char *to, const char *from, unsigned long size) {
  for (unsigned long done = 0; done < size; done++) {
    unsigned long at = to < from ? done : size - 1 - done;
    to[at] = from[at];
  }
  return to;
}

void *memcpy(char *to, const char *from, unsigned long size) { return memmove(to, from, size); }

void *memset(char *to, int byte, unsigned long size) {
  while (size) to[--size] = byte;
  return to;
}

u64 __ashldi3(u64 value, int amount) { return value << amount; }
u64 __lshrdi3(u64 value, int amount) { return value >> amount; }
i64 __ashrdi3(i64 value, int amount) { return value >> amount; }

u64 __udivdi3(u64 a, u64 b) {
  u64 quotient = 0;
  for (int bit = 63; bit >= 0; bit--)
    if (a >> bit >= b) a -= b << bit, quotient |= 1ull << bit;
  return quotient;
}

static u64 negated_if(int is_negated, u64 value) { return is_negated ? -value : value; }
i64 __divdi3(i64 a, i64 b) { return negated_if((a ^ b) < 0, __udivdi3(negated_if(a < 0, a), negated_if(b < 0, b))); }
u64 __umoddi3(u64 a, u64 b) { return a - __udivdi3(a, b) * b; }
i64 __moddi3(i64 a, i64 b) { return a - (u64)__divdi3(a, b) * b; }
