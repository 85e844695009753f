#include "formats/log_text.h"

#include "base/arena.h"

#include <string.h>

enum { ESCAPE = 0x1b, BELL = 7 };

const char *log_text_objection(struct bytes start)
{
    static const char *const kinds[][2] = {
        {"\x1f\x8b", "it is compressed; try zcat FILE | jobdoctor explain -"},
        {"\xfd\x37zXZ", "it is compressed; try xzcat FILE | jobdoctor explain -"},
        {"\x28\xb5\x2f\xfd", "it is compressed; try zstdcat FILE | jobdoctor explain -"},
        {"BZh91AY", "it is compressed; try bzcat FILE | jobdoctor explain -"},
        {"PK\3\4", "it is a ZIP archive; try unzip -p FILE | jobdoctor explain -"},
        {"\177ELF", "it is a program, a library or a core file; try jobdoctor libs FILE"},
        {"MZ\x90", "it is a Windows program or DLL; try jobdoctor libs FILE"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (bytes_start_with(start, kinds[i][0]))
            return kinds[i][1];
    return NULL;
}

static char *put_character(char *to, uint32_t code)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *to++ = (char)(leads[more] | code >> 6 * more);
    while (more--)
        *to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return to;
}

static size_t from_utf16(struct log_decoder *decoder, struct bytes piece, char *text)
{
    const size_t high = decoder->encoding == LOG_UTF16_LITTLE;
    char *to = text;
    for (size_t i = 0; i + 1 < piece.size; i += 2) {
        uint32_t code = (uint32_t)piece.data[i + high] << 8 | piece.data[i + !high];
        const uint32_t pending = decoder->high_surrogate;
        decoder->high_surrogate = code >> 10 == 0x36 ? code : 0;
        if (pending && code >> 10 == 0x37)
            code = 0x10000 + ((pending & 0x3ff) << 10 | (code & 0x3ff));
        if (!decoder->high_surrogate && code != 0xfeff)
            to = put_character(to, code);
    }
    return (size_t)(to - text);
}

// No code runs past the end of its line, so a stray escape hides little.
static enum log_escape escape_after(enum log_escape escape, unsigned char c)
{
    if (c == ESCAPE)
        return ESCAPE_BEGUN;
    if (c == '\n' || c == '\r')
        return ESCAPE_NONE;
    if (escape == ESCAPE_TITLE)
        return c == BELL ? ESCAPE_NONE : escape;
    if (escape == ESCAPE_CONTROL)
        return c < '@' ? escape : ESCAPE_NONE;
    return c == '[' ? ESCAPE_CONTROL : c == ']' ? ESCAPE_TITLE : c < '0' ? escape : ESCAPE_NONE;
}

// Dropping NULs also reads the ASCII in UTF-16 that has no mark, or was appended to other text.
static size_t drop_codes(struct log_decoder *decoder, char *text, size_t size)
{
    if (!decoder->escape && !memchr(text, ESCAPE, size) && !memchr(text, 0, size) &&
        !memchr(text, 0xa0, size))
        return size;
    enum log_escape escape = decoder->escape;
    char *to = text;
    for (size_t i = 0; i < size; i++) {
        const char c = text[i];
        if (!escape && c == '\xa0' && to > text && to[-1] == '\xc2') {
            to[-1] = ' '; // a no-break space, from a web page or a mail
        } else if (!escape && c != ESCAPE) {
            *to = c;
            to += c != 0;
        } else if (c) {
            escape = escape_after(escape, (unsigned char)c);
            if (c == '\n' || c == '\r')
                *to++ = c;
        }
    }
    decoder->escape = escape;
    return (size_t)(to - text);
}

size_t log_text_decode(struct log_decoder *decoder, struct bytes piece, char *text)
{
    if (!decoder->encoding) {
        decoder->encoding = bytes_start_with(piece, "\xff\xfe")   ? LOG_UTF16_LITTLE
                            : bytes_start_with(piece, "\xfe\xff") ? LOG_UTF16_BIG
                                                                  : LOG_BYTES;
        piece = bytes_without_mark(piece);
    }
    if (decoder->encoding != LOG_BYTES)
        return drop_codes(decoder, text, from_utf16(decoder, piece, text));
    return drop_codes(decoder, memcpy(text, piece.data, piece.size), piece.size);
}
