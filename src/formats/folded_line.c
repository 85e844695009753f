#include "formats/folded_line.h"

#include <string.h>

static size_t pair_hash(unsigned char first, unsigned char second)
{
    return (first * 37U + second) % FOLDED_PAIRS;
}

void folded_line_set(struct folded_line *line, const char *text, size_t length)
{
    char *folded = line->text;
    memset(line->has_pair, 0, sizeof line->has_pair);
    unsigned char previous = 0;
    for (size_t i = 0; i < length; i++) {
        const unsigned char c = text[i] | ((unsigned char)(text[i] - 'A') < 26) << 5;
        folded[i] = (char)c;
        line->has_pair[pair_hash(previous, c)] = true;
        previous = c;
    }
    folded[length] = 0;
}

bool folded_line_may_have(const struct folded_line *line, const char *word)
{
    for (const char *at = word; at[0] && at[1]; at++)
        if (!line->has_pair[pair_hash(at[0], at[1])])
            return false;
    return true;
}
