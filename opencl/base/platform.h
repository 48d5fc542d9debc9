// The vector types that all algorithms are written in, and the few built-ins that they use.
//
// Build options:
//   LANES         items that one work-item handles side by side: 1 on a GPU, 2 to 8 on a CPU
//   FIELD_F64     1 for limbs in doubles, 0 for limbs in 32-bit integers
//   FIELD_U52     with NATIVE, and FIELD_F64 at 0: 1 for limbs that suit AVX-512 IFMA
//   IN_TEAMS      with one lane: 1 for a kernel that spreads each item over several work-items
//   NO_STACK      1 on a GPU that is slowed by any use of private memory
//   FOR_INTEL     1 if the compiler is Intel's own for GPUs
//   SIMD_WIDTH    with that: the work-items that share a thread, and so its registers
//   FOR_MESA      1 if it is Mesa's
//   FOR_LLVMPIPE  1 if it is Mesa's for a CPU
//   NATIVE        the prefix of the entry point, when clang compiles for the host with no OpenCL library
//   CHECKING      with NATIVE: carry magnitudes along and assert every bound
#ifndef CLHSM_BASE_PLATFORM_H
#define CLHSM_BASE_PLATFORM_H

#if FIELD_F64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
#endif

#define PASTE_EXPANDED(a, b) a##b
#define PASTE(a, b) PASTE_EXPANDED(a, b)

// Mesa inlines by itself. If its front end has done so first, it loses the structures' types and leaves them in memory.
#if FOR_MESA
#define TINY static inline __attribute__((unused))
#else
// For what is no longer than a call would be, even in a checking build.
#define TINY static inline __attribute__((always_inline, unused))
#endif

// Mesa would leave room for 1,024 work-items in a group, and so give each too few registers.
#if FOR_MESA
#define KERNEL kernel __attribute__((work_group_size_hint(128, 1, 1)))
#elif SIMD_WIDTH
#define KERNEL kernel __attribute__((intel_reqd_sub_group_size(SIMD_WIDTH)))
#else
#define KERNEL kernel
#endif

#ifdef CHECKING
void clhsm_bound_violated(constant char *condition);
#define CHECK(condition) ((condition) ? (void)0 : clhsm_bound_violated(#condition))
#define CHECKED(code) code
#define INLINE static inline __attribute__((unused))
#define UNROLLED
#else
#define CHECK(condition) ((void)0)
#define CHECKED(code)
#define INLINE TINY
#define UNROLLED _Pragma("unroll")
#endif

// For code outside the hot loops. With vector lanes, one copy keeps builds short. On a GPU a call would pass its
// arguments, secrets among them, through memory, and it slows even the loops that make no call.
#if LANES == 1
#define SHARED INLINE
#else
#define SHARED static __attribute__((noinline, unused))
#endif
#define TABLE static constant __attribute__((unused))
#define ROLLED _Pragma("unroll 1")
#if FOR_LLVMPIPE
// It keeps functions as calls and their structures in memory, and takes milliseconds to compile each access to those.
#define EACH(index, limit) for (int index = (int)UNKNOWN_ZERO; index < (limit); index++)
#else
#define EACH(index, limit) UNROLLED for (int index = 0; index < (limit); index++)
#endif

#ifdef NATIVE
typedef unsigned char uchar;
typedef unsigned int uint;
typedef unsigned long ulong;
#endif

#if LANES == 1
#define VECTOR(scalar, name) typedef scalar name
#define CONVERT(value, scalar, vector) ((scalar)(value))
#define VECTOR_NAME(scalar) scalar
#elif defined(NATIVE)
#define VECTOR(scalar, name) typedef scalar name __attribute__((ext_vector_type(LANES)))
#define CONVERT(value, scalar, vector) __builtin_convertvector(value, vector)
#else
#define VECTOR_NAME(scalar) PASTE(scalar, LANES)
#define VECTOR(scalar, name) typedef VECTOR_NAME(scalar) name
#define CONVERT(value, scalar, vector) PASTE(convert_, VECTOR_NAME(scalar))(value)
#endif

#ifdef NATIVE
#define REINTERPRET(value, scalar, vector) __builtin_astype(value, vector)
#else
#define REINTERPRET(value, scalar, vector) PASTE(as_, VECTOR_NAME(scalar))(value)
#endif

// Kernels run in one dimension, so this is a zero. It hides a constant's value, or a word's range, from the compiler.
#if LANES == 1 && !defined(NATIVE)
#define UNKNOWN_ZERO (get_work_dim() - 1u)
#else
#define UNKNOWN_ZERO 0u
#endif

VECTOR(uint, Word);
VECTOR(int, SignedWord);
VECTOR(float, Single);
VECTOR(ulong, Long);
VECTOR(long, SignedLong);

// Mesa keeps a union in memory, and likewise a structure with padding once it is copied. So a GPU gets neither.
#if LANES == 1
typedef struct {
    Word all;
} WordLanes;
#define LANE(words, index) (*((void)(index), &(words).all))
#else
typedef union {
    Word all;
    uint lane[LANES];
} WordLanes;
#define LANE(words, index) (words).lane[index]
#endif

// For public values only.
INLINE bool any_lane(Word a) {
    const WordLanes lanes = {a};
    uint any = 0;
    EACH(lane, LANES) any |= LANE(lanes, lane);
    return any != 0;
}

INLINE Word low_word(Long a) { return CONVERT(a, uint, Word); }
INLINE Long zero_extend(Word a) { return CONVERT(a, ulong, Long); }
INLINE Long sign_extend(Word a) {
    return REINTERPRET(CONVERT(REINTERPRET(a, int, SignedWord), long, SignedLong), ulong, Long);
}
INLINE Word shift_signed(Word a, int bits) { return REINTERPRET(REINTERPRET(a, int, SignedWord) >> bits, uint, Word); }
INLINE Long signed_shift(Long a, int bits) {
    return REINTERPRET(REINTERPRET(a, long, SignedLong) >> bits, ulong, Long);
}
INLINE Word rotate_left(Word a, uint bits) { return a << bits | a >> (32u - bits); }

#if FIELD_F64
VECTOR(double, Real);

INLINE Long bits_of(Real a) { return REINTERPRET(a, ulong, Long); }
INLINE Real real_with_bits(Long a) { return REINTERPRET(a, double, Real); }

// a * b + c with a single rounding.
INLINE Real fused(Real a, Real b, Real c) {
#ifndef NATIVE
    return fma(a, b, c);
#elif LANES == 8 && defined(__AVX512F__)
    return __builtin_ia32_vfmaddpd512_mask(a, b, c, 0xff, 4); // all lanes, current rounding mode
#elif LANES == 4 && defined(__FMA__)
    return __builtin_ia32_vfmaddpd256(a, b, c);
#else
    EACH(lane, LANES) c[lane] = __builtin_fma(a[lane], b[lane], c[lane]);
    return c;
#endif
}
#endif

#endif
