// T is a vector of WIDTH elements of SCALAR, or SCALAR itself for a width of 1.
#include "common.h"

#ifdef SCALAR_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef SCALAR_HALF
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#if WIDTH == 1
#define VECTOR_OF(scalar) scalar
#else
#define VECTOR_OF(scalar) PASTE(scalar, WIDTH)
#endif
typedef VECTOR_OF(SCALAR) T;

// Scalars narrower than int are promoted to it, where a product can overflow. Vectors are not promoted.
#if WIDTH == 1 && defined(SCALAR_USHORT)
#define TIMES(a, b) ((uint)(a) * (b))
#else
#define TIMES(a, b) ((a) * (b))
#endif
