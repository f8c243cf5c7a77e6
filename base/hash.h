/* 128-bit fingerprints of content (XXH3). They detect change; they are not cryptographic. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char hex[33];
} at_hash;

at_hash at_hash_bytes(const void *bytes, size_t size_bytes);

/* These take a regular file of any size, and never wait for a pipe. On failure errno says why. */

/* The same as at_hash_bytes of its contents. */
bool at_hash_file(const char *path, at_hash *hash);
/* The hash of the hashes of its pieces of 1 MiB, which is what a capture's folder stores. */
bool at_hash_file_in_pieces(const char *path, at_hash *hash, uint64_t *size_bytes);
