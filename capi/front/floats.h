// Keeps the host's floating-point state apart from the library's. Go needs the default: no traps, rounding to nearest,
// and exact subnormal numbers. A thread that Go starts inherits the state of the one that starts it.
#ifndef TFGO_FRONT_FLOATS_H_
#define TFGO_FRONT_FLOATS_H_

#include "call.h"

#if defined(__x86_64__)

enum { TFGO_DEFAULT_MXCSR = 0x1f80, TFGO_MXCSR_FLAGS = 0x3f, TFGO_DEFAULT_X87 = 0x37f };

// The modes are those of MXCSR in the low half, and the x87 control word in the high one.
static inline tfgo_floats tfgo_read_floats(void) {
  uint32_t mxcsr;
  uint16_t x87;
  __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(mxcsr), "=m"(x87) : : "memory");
  uint32_t modes = ((mxcsr & ~TFGO_MXCSR_FLAGS) ^ TFGO_DEFAULT_MXCSR) | (uint32_t)(x87 ^ TFGO_DEFAULT_X87) << 16;
  return (tfgo_floats){modes, mxcsr & TFGO_MXCSR_FLAGS};
}

static inline uint32_t tfgo_read_float_flags(void) {
  uint32_t mxcsr;
  __asm__ volatile("stmxcsr %0" : "=m"(mxcsr) : : "memory");
  return mxcsr & TFGO_MXCSR_FLAGS;
}

static inline void tfgo_write_floats(tfgo_floats state) {
  uint32_t mxcsr = ((uint16_t)state.modes ^ TFGO_DEFAULT_MXCSR) | state.flags;
  uint16_t x87 = (state.modes >> 16) ^ TFGO_DEFAULT_X87;
  __asm__ volatile("ldmxcsr %0; fldcw %1" : : "m"(mxcsr), "m"(x87) : "memory");
}

#elif defined(__aarch64__)

static inline uint32_t tfgo_read_float_flags(void) {
  uint64_t flags;
  __asm__ volatile("mrs %0, fpsr" : "=r"(flags) : : "memory");
  return flags;
}

static inline tfgo_floats tfgo_read_floats(void) {
  uint64_t modes;
  __asm__ volatile("mrs %0, fpcr" : "=r"(modes) : : "memory");
  return (tfgo_floats){modes, tfgo_read_float_flags()};
}

static inline void tfgo_write_floats(tfgo_floats state) {
  uint64_t modes = state.modes, flags = state.flags;
  __asm__ volatile("msr fpcr, %0; msr fpsr, %1" : : "r"(modes), "r"(flags) : "memory");
}

#else
#error "libtfgo needs to know how to read and write this processor's floating-point state"
#endif

// Sets the default modes, and returns the state that it found. Writing is slow, so it is done only where it must be.
static inline tfgo_floats tfgo_use_default_floats(void) {
  tfgo_floats found = tfgo_read_floats();
  if (found.modes) tfgo_write_floats((tfgo_floats){0, found.flags});
  return found;
}

// The thread must be in the default modes.
static inline void tfgo_restore_floats(const tfgo_floats* wanted) {
  if (wanted->modes || tfgo_read_float_flags() != wanted->flags) tfgo_write_floats(*wanted);
}

#endif
