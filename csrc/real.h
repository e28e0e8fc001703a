/* The number type of a kernel. It is double, except that setup.py compiles the files in its FLOAT32_SOURCES a second
 * time with MTS_FLOAT32 set. MTS_SIMD(name) then names the entry point that MTS_PICK(name_float32, isa) picks. */
#ifndef MTS_REAL_H
#define MTS_REAL_H

#include <float.h>
#include <stdint.h>

#ifndef MTS_FLOAT32
#define MTS_FLOAT32 0
#endif

/* The first argument in float64, and the second in float32. */
#if MTS_FLOAT32
#define BY_REAL(wide, narrow) narrow
#else
#define BY_REAL(wide, narrow) wide
#endif

typedef BY_REAL(double, float) real;
typedef BY_REAL(int64_t, int32_t) real_bits;

#define REAL_BYTES BY_REAL(8, 4)
#define REAL_MIN BY_REAL(DBL_MIN, FLT_MIN)
#define REAL_MAX BY_REAL(DBL_MAX, FLT_MAX)

#endif
