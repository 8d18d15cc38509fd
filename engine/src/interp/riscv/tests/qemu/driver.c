// Runs functions from given start states under qemu-riscv32 or qemu-riscv64, without a C library.
//
// Input and output are 64-bit words, whatever XLEN is. A case is: the function's index, the number of
// cells, the number of frames, the arguments on the stack, the cells' addresses in ascending order, and
// the frames. A frame is the registers, whether memory changes, and a value for each cell. The first is
// the start state, and each further one is what a call returns with. At each call, return or trap the
// driver writes: which of these it is, how many words outside the cells were written, the registers, and
// the cells.

typedef unsigned long long word;
enum { RETURNED, CALLED, TRAPPED, UNLINKED };
enum { STACK_WORDS = 8 };
enum { SCALARS = 65, PAGE = 4096, READ = 63, WRITE = 64, EXIT = 93, SIGACTION = 134, MUNMAP = 215, MMAP = 222 };

extern void *const functions[];
void enter(void *function, const word *frame, const word *stack_arguments);
_Noreturn void abandon(void);

word registers[SCALARS + 32 * 1024];
static word input[1 << 20], output[1 << 20];
static word register_words, cell_count, frames_left, outcome;
static const word *next_frame;

static long system_call(long number, long a, long b, long c, long d, long e) {
  register long a0 __asm__("a0") = a, a1 __asm__("a1") = b, a2 __asm__("a2") = c, a3 __asm__("a3") = d;
  register long a4 __asm__("a4") = e, a5 __asm__("a5") = 0, a7 __asm__("a7") = number;
  __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a3), "r"(a4), "r"(a5), "r"(a7) : "memory");
  return a0;
}

// Reads or writes all of `words`, and exits at the end of the input.
static void transfer(long direction, word *words, word count) {
  for (long done = 0, moved; done < 8 * (long)count; done += moved)
    if ((moved = system_call(direction, direction == WRITE, (long)words + done, 8 * count - done, 0, 0)) <= 0)
      system_call(EXIT, 0, 0, 0, 0, 0);
}

static word *address_of(word cell) { return (word *)(long)input[cell]; }
static word *page_of(word cell) { return (word *)(long)(input[cell] / PAGE * PAGE); }
static int opens_page(word cell) { return cell == 0 || page_of(cell) != page_of(cell - 1); }

static void report(word kind) {
  word *out = output + 2, strays = 0;
  for (word i = 0; i < register_words; i++) *out++ = registers[i];
  for (word i = 0; i < cell_count; i++) {
    strays -= (*out++ = *address_of(i)) != 0;
    if (opens_page(i))
      for (word *at = page_of(i), *end = at + PAGE / 8; at < end; at++) strays += *at != 0;
  }
  output[0] = kind, output[1] = strays;
  transfer(WRITE, output, out - output);
}

static const word *take_frame(void) {
  const word *frame = next_frame, *values = frame + register_words + 1;
  if (frame[register_words])
    for (word i = 0; i < cell_count; i++) *address_of(i) = values[i];
  next_frame = values + cell_count, frames_left--;
  return frame;
}

static void on_trap(void) {
  outcome = TRAPPED;
  abandon();
}

// Stands for each library routine that the program lacks.
void unlinked(void) {
  outcome = UNLINKED;
  abandon();
}

const word *on_call(void) {
  report(CALLED);
  if (!frames_left) on_trap();
  return take_frame();
}

_Noreturn void run(long vlenb) {
  enum { SIGILL = 4, SIGBUS = 7, SIGSEGV = 11, SIGVTALRM = 26, SETITIMER = 103, VIRTUAL = 1, NO_DEFER = 0x40000000 };
  enum { READ_WRITE = 3, PRIVATE_FIXED_ANONYMOUS = 0x32 };
  static const int signals[] = {SIGILL, SIGBUS, SIGSEGV, SIGVTALRM};
  static const long action[] = {(long)on_trap, NO_DEFER, 0, 0}, one_second[] = {0, 0, 1, 0};
  for (int i = 0; i < 4; i++) system_call(SIGACTION, signals[i], (long)action, 0, 8, 0);
  register_words = SCALARS + 4 * vlenb;
  for (;;) {
    word header[3 + STACK_WORDS];
    transfer(READ, header, 3 + STACK_WORDS);
    cell_count = header[1], frames_left = header[2];
    transfer(READ, input, cell_count + frames_left * (register_words + 1 + cell_count));
    next_frame = input + cell_count;
    for (word i = 0; i < cell_count; i++)
      if (opens_page(i)) system_call(MMAP, (long)page_of(i), PAGE, READ_WRITE, PRIVATE_FIXED_ANONYMOUS, -1);
    system_call(SETITIMER, VIRTUAL, (long)one_second, 0, 0, 0);
    outcome = RETURNED;
    enter(functions[header[0]], take_frame(), header + 3);
    report(outcome);
    for (word i = 0; i < cell_count; i++)
      if (opens_page(i)) system_call(MUNMAP, (long)page_of(i), PAGE, 0, 0, 0);
  }
}
