/* 128-bit fingerprints of content (XXH3). They detect change; they are not cryptographic. */
#pragma once

#include <stddef.h>

typedef struct {
    char hex[33];
} at_hash;

at_hash at_hash_bytes(const void *bytes, size_t size_bytes);
