/* 128-bit fingerprints of content. */
#include "base/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

at_hash at_hash_bytes(const void *bytes, size_t size_bytes)
{
    const XXH128_hash_t value = XXH3_128bits(bytes, size_bytes);
    at_hash hash;
    snprintf(hash.hex, sizeof hash.hex, "%016" PRIx64 "%016" PRIx64, value.high64, value.low64);
    return hash;
}
