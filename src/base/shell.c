#include "base/shell.h"

#include <ctype.h>

static bool is_plain(unsigned char c)
{
    return c < 0x80 && (isalnum(c) || strchr("_-+=/.,:@%", c));
}

// printf can produce any byte in every shell, but $(...) drops final newlines; $'...' keeps them.
static const char *quote_unprintable(struct arena *arena, const char *word)
{
    text_buffer escaped = {0};
    for (const unsigned char *at = (const unsigned char *)word; *at; at++) {
        bool literal = is_plain(*at) && *at != '%' && *at != '-';
        text_print(arena, &escaped, literal ? "%c" : "\\%03o", *at);
    }
    return text_format(arena, text_ends(word, "\n") ? "$'%s'" : "\"$(printf '%s')\"",
                       text_finish(escaped));
}

const char *shell_quote(struct arena *arena, const char *word)
{
    const char *at = word;
    while (*at && is_plain((unsigned char)*at))
        at++;
    // zsh expands a leading equals sign.
    if (*word && *word != '=' && !*at)
        return word;
    if (!text_equal(text_printable(arena, word), word))
        return quote_unprintable(arena, word);
    return text_format(arena, "'%s'", text_replace(arena, word, "'", "'\\''"));
}

strings shell_split(struct arena *arena, const char *line)
{
    static const char blanks[] = " \t\r\n\v\f";
    strings words = {0};
    for (;;) {
        line += strspn(line, blanks);
        if (!*line || *line == '#')
            return words;
        text_buffer word = {0};
        for (char quote = 0; *line && (quote || !strchr(blanks, *line)); line++) {
            if (*line == quote)
                quote = 0;
            else if (!quote && (*line == '\'' || *line == '"'))
                quote = *line;
            else if (*line == '\\' && quote != '\'' && line[1])
                text_put(arena, &word, ++line, 1);
            else
                text_put(arena, &word, line, 1);
        }
        vec_push(arena, &words, text_finish(word));
    }
}
