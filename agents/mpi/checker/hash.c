#include "checker/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t HASH_NAME(const void *bytes, size_t size, uint64_t seed)
{
    return XXH3_64bits(bytes, size) + seed * UINT64_C(0x9e3779b97f4a7c15);
}
