// What every kernel builds on: its parameters, indices, and division by a number that is fixed for a launch.
//
// Macros: GROUP_SIZE, the work-items in a group; HAS_WIDE_INDEX, whether indices need 64 bits; HAS_VECTOR_LOADS,
// whether vectors are unrolled into registers, as on a GPU, or are plain loops that a CPU's compiler vectorises.
// Launches are one-dimensional.
//
// The host generates PARAMETERS, the kernel's signature. BEGIN_KERNEL declares `arguments`, which points to all of them
// but the structures.

#define INLINE quartet_inline
// The hint turns off the vectoriser of Intel's CPU compiler. That takes minutes to widen a CPU's kernels again, and
// miscompiles conditional loads into uninitialised registers in a GPU's.
#ifdef QUARTET_IS_CPU
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1), vec_type_hint(float4))) void
#else
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
#endif
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)

#define PASTE(a, b) a##b
#define CONCAT(a, b) PASTE(a, b)
#define CEIL_DIV(a, b) (((a) + (b)-1) / (b))

#if HAS_WIDE_INDEX
typedef long index_t;
#else
typedef int index_t;
#endif

// A launch may be a part of the kernel's groups. OpenCL counts each launch's from 0.
#ifdef HAS_GROUP_OFFSET
INLINE size_t get_offset_group_id(uint axis) { return get_group_id(axis) + get_global_offset(axis) / GROUP_SIZE; }
#undef get_group_id
#define get_group_id get_offset_group_id
#endif

#include <parameters>

typedef struct {
  index_t n;
  index_t magic;
  index_t shift;
} divisor_t;

#define DIVIDE_BY_MAGIC(value, magic, shift) (((uint)((ulong)(uint)value * (uint)magic >> 32) + (uint)value) >> shift)

// `value` is not negative.
INLINE index_t divide_index(index_t value, divisor_t by) {
#if HAS_WIDE_INDEX
  return (ulong)value / (ulong)by.n;
#else
  return DIVIDE_BY_MAGIC(value, by.magic, by.shift);
#endif
}

// A CPU's compiler may read its constants only under masks that are empty, so that their page is never mapped. Each
// such read then takes 100 ns on x86. One plain read maps the page.
#if HAS_VECTOR_LOADS
#define MAP_CONSTANT_PAGE()
#else
constant int any_constant = 1;
#define MAP_CONSTANT_PAGE() \
  if (get_local_id(0) == 0) (void)*(volatile constant int*)&any_constant
#endif

#define BEGIN_KERNEL()                                \
  MAP_CONSTANT_PAGE();                                \
  const arguments_t all_arguments = GATHER_ARGUMENTS; \
  const arguments_t* const arguments = &all_arguments

// Once llvmpipe has ended a work-item's loops, each later loop runs once. So one more, before a kernel returns, detects
// that. `four` is an argument, so that no compiler removes the loop.
INLINE void check_loops(const arguments_t* arguments) {
#ifdef CHECKS_LOOPS
  int root = 0;
#pragma unroll 1
  while (root * root < arguments->four) ++root;
  if (root != 2) quartet_raise(arguments->loop_error, 1, 0);
#endif
}
