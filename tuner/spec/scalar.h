/* Kinds of scalar and of fill. Device code includes this too, so it includes nothing. */
#pragma once

typedef enum {
    AT_BOOL,
    AT_INT8,
    AT_UINT8,
    AT_INT16,
    AT_UINT16,
    AT_INT32,
    AT_UINT32,
    AT_INT64,
    AT_UINT64,
    AT_HALF,
    AT_BFLOAT16,
    AT_FLOAT,
    AT_DOUBLE
} at_scalar;

#define AT_SCALAR_IS_REAL(scalar) ((scalar) >= AT_HALF)

typedef enum {
    AT_FILL_UNIFORM,  /* reals in [a, b); only for real types */
    AT_FILL_NORMAL,   /* mean a, standard deviation b; rounded for integer types */
    AT_FILL_RANDINT,  /* integers from `low` to `high`, both included */
    AT_FILL_CONSTANT, /* `a` for real types, `low` for integer types */
    AT_FILL_IOTA,     /* the index of each scalar */
    AT_FILL_FILE      /* the bytes of `path` from `offset_bytes` on */
} at_fill_kind;
