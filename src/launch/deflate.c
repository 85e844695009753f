#include "launch/deflate.h"

#include <zlib.h>

struct bytes deflate_bytes(struct arena *arena, struct bytes content, int level, int window_bits,
                           int memory_level)
{
    z_stream stream = {.next_in = (Bytef *)content.data, .avail_in = (uInt)content.size};
    deflateInit2(&stream, level, Z_DEFLATED, window_bits, memory_level, Z_DEFAULT_STRATEGY);
    stream.avail_out = (uInt)deflateBound(&stream, content.size);
    unsigned char *packed = stream.next_out = arena_alloc(arena, stream.avail_out);
    deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
    return (struct bytes){packed, stream.total_out};
}
