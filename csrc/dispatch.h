/* Run-time choice of instruction set.
 *
 * A *_simd.c file is compiled once for each set and names its entry points with MTS_SIMD(name). A header declares
 * them all with MTS_DECLARE(result, name, parameters...), and MTS_PICK(name, run->isa) is the one to call. */
#ifndef MTS_DISPATCH_H
#define MTS_DISPATCH_H

#include "parallel.h"

#define MTS_JOIN_(a, b) a##_##b
#define MTS_JOIN(a, b) MTS_JOIN_(a, b)
#define MTS_SIMD(name) MTS_JOIN(name, MTS_ISA)

#define MTS_DECLARE(result, name, ...)                                                                                 \
    result name##_baseline(__VA_ARGS__), name##_avx2(__VA_ARGS__), name##_avx512(__VA_ARGS__)

#ifdef MTS_X86_DISPATCH
#define MTS_PICK(name, isa) ((isa) == MTS_AVX512 ? name##_avx512 : (isa) == MTS_AVX2 ? name##_avx2 : name##_baseline)
#else
#define MTS_PICK(name, isa) name##_baseline
#endif

/* Call an entry point whose first argument is the run. */
#define MTS_CALL(name, run, ...) MTS_PICK(name, (run)->isa)(run, __VA_ARGS__)

#endif
