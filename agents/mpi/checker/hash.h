// XXH3, built once for each kind of processor. All give the same values.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef uint64_t hash_function(const void *bytes, size_t size, uint64_t seed);
hash_function hash_plain, hash_avx2, hash_avx512;
