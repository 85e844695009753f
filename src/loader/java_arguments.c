#include "loader/java_arguments.h"

static const char blanks[] = " \t\f\r\n";

// `at` follows a backslash. Returns what follows the escape.
static const char *read_escape(struct arena *arena, const char *at, text_buffer *word)
{
    static const char letters[] = "nrtf", controls[] = "\n\r\t\f";
    if (!*at || strchr("\r\n", *at))
        return at + strspn(at, blanks);
    const char *letter = strchr(letters, *at);
    text_put(arena, word, letter ? controls + (letter - letters) : at, 1);
    return at + 1;
}

// Returns what follows the word. In a file, the end of the line closes an open quote.
static const char *read_word(struct arena *arena, const char *at, bool is_file, text_buffer *word)
{
    for (char quote = 0; *at && !strchr(!quote ? blanks : is_file ? "\r\n" : "", *at);) {
        char c = *at++;
        if (c == quote)
            quote = 0;
        else if (!quote && (c == '"' || c == '\''))
            quote = c;
        else if (is_file && quote && c == '\\')
            at = read_escape(arena, at, word);
        else
            text_put(arena, word, &c, 1);
    }
    return at;
}

static strings split(struct arena *arena, const char *at, bool is_file)
{
    strings words = {0};
    while (*(at += strspn(at, blanks))) {
        text_buffer word = {0};
        if (is_file && *at == '#') {
            at += strcspn(at, "\r\n");
            continue;
        }
        at = read_word(arena, at, is_file, &word);
        vec_push(arena, &words, text_finish(word));
    }
    return words;
}

strings java_split_file(struct arena *arena, struct bytes content)
{
    return split(arena, text_of_bytes(arena, content), true);
}

strings java_split_variable(struct arena *arena, const char *value)
{
    return split(arena, value, false);
}
