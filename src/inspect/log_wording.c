#include "inspect/log_wording.h"

#include "formats/phrase_search.h"

#include <assert.h>
#include <ctype.h>

enum { LONGEST_NAME = 1024, MOST_TRIES = 8 };

struct wording wording_compile(struct arena *arena, const char *text)
{
    struct wording wording = {
        .ends_line = text_ends(text, "$"), .runs_on = *text == '+', .anchor = ""};
    text += wording.runs_on;
    text = text_slice(arena, text, strlen(text) - wording.ends_line);
    while (*text) {
        const enum log_name gap = log_name_at(text);
        text += gap < LOG_NAME_COUNT ? strlen(log_name_words[gap]) : *text == '*';
        const size_t length = strcspn(text, "{*");
        assert(wording.count < MOST_WORDING_PARTS && (length || !*text));
        char *literal = text_slice(arena, text, length);
        for (char *at = literal; *at; at++)
            *at = (char)tolower((unsigned char)*at);
        wording.parts[wording.count++] = (struct wording_part){gap, literal, length};
        const size_t longest = strlen(wording.anchor);
        if (length > longest && !(wording.runs_on && longest >= SHORTEST_PHRASE))
            wording.anchor = literal;
        text += length;
    }
    return wording;
}

static bool is_path(enum log_name name)
{
    return name <= LOG_PATH;
}

static bool fits(enum log_name name, char c)
{
    const bool is_digit = isdigit((unsigned char)c), is_alphanumeric = isalnum((unsigned char)c);
    switch (name) {
    case LOG_NUMBER:
        return is_digit;
    case LOG_RANKS:
        return is_digit || c == ',' || c == '-';
    case LOG_HOST:
        return is_alphanumeric || c == '.' || c == '-' || c == '_';
    default:
        return is_alphanumeric || c & 0x80 ||
               (c && strchr(is_path(name) ? "_-+./\\~@%$" : "_-+./@$", c));
    }
}

// Mail programs and translations put curly quotes in place of straight ones.
static size_t quote_length(const char *at, const char *end)
{
    if (end - at >= 3 && memcmp(at, "\xe2\x80", 2) == 0 && (at[2] & 0xf8) == 0x98)
        return 3;
    return at < end && strchr("'\"`{ ", *at) != NULL;
}

static struct span unquoted(struct span span)
{
    for (size_t length; (length = quote_length(span.start, span.end));)
        span.start += length;
    for (;;) {
        if (span_length(span) >= 3 && quote_length(span.end - 3, span.end) == 3)
            span.end -= 3;
        else if (span_length(span) && quote_length(span.end - 1, span.end))
            span.end--;
        else
            return span;
    }
}

static bool starts_path(const char *at)
{
    return *at == '/' || text_starts(at, "./") || text_starts(at, "../") ||
           (isalpha((unsigned char)*at) && at[1] == ':' && at[2] == '\\');
}

// Whether only a prefix, a label or an opening quote can come before a name that starts here.
static bool follows_break(const char *line, const char *at)
{
    return at == line || strchr(" \t:]>'\"`", at[-1]);
}

// A path may hold blanks and punctuation, if it starts like one with no label in between.
static struct span name_before(enum log_name name, const char *line, const char *end)
{
    end = unquoted((struct span){line, end}).end;
    const char *start = end;
    while (start > line && fits(name, start[-1]))
        start--;
    if (!is_path(name) || (starts_path(start) && follows_break(line, start)))
        return (struct span){start, end};
    const bool is_after_blank = start > line && start[-1] == ' ';
    if (is_after_blank && name == LOG_LIBRARY && !memchr(start, '/', (size_t)(end - start)))
        return (struct span){start, end};
    for (const char *at = start; at-- > line && !(at[0] == ':' && at[1] == ' ');)
        if (starts_path(at) && follows_break(line, at))
            return (struct span){at, end};
    return (struct span){start, end};
}

static struct span name_after(enum log_name name, const char *start)
{
    const char *line_end = start + strlen(start);
    start = unquoted((struct span){start, line_end}).start;
    const char *end = start + (is_path(name) && starts_path(start) && start[1] == ':' ? 2 : 0);
    while (fits(name, *end) && !quote_length(end, line_end))
        end++;
    while (end > start && strchr(".,-", end[-1]))
        end--;
    return (struct span){start, end};
}

static bool is_name(enum log_name name, struct span span)
{
    const bool is_free = is_path(name) && starts_path(span.start);
    for (const char *at = span.start; at < span.end; at++)
        if (is_free ? at[0] == ':' && at[1] == ' ' : !fits(name, *at))
            return false;
    return span.start < span.end && span_length(span) <= LONGEST_NAME;
}

struct attempt {
    const struct wording *wording;
    const char *line, *lower;
    struct wording_match *match;
    int tries_left;
};

// NOLINTNEXTLINE(misc-no-recursion): no deeper than a wording has parts
static bool match_from(struct attempt *attempt, size_t index, const char *from)
{
    if (index == attempt->wording->count) {
        attempt->match->whole.end = from;
        return !attempt->wording->ends_line || !from[strspn(from, " \t.")];
    }
    const struct wording_part *part = &attempt->wording->parts[index];
    for (const char *at = from; attempt->tries_left-- > 0; at++) {
        const char *found = strstr(attempt->lower + (at - attempt->line), part->literal);
        if (!found)
            return false;
        at = attempt->line + (found - attempt->lower);
        const bool has_name = part->gap < LOG_NAME_COUNT;
        struct span name = !has_name       ? (struct span){at, at}
                           : !part->length ? name_after(part->gap, from)
                                           : (struct span){from, at};
        const char *start = part->length ? at : name.end;
        // Most attempts fail on a later literal, so the name is looked at last.
        if (match_from(attempt, index + 1, start + part->length)) {
            if (has_name && part->length)
                name = index ? unquoted(name) : name_before(part->gap, from, at);
            if (has_name)
                attempt->match->names[part->gap] = name;
            attempt->match->literals[index] = (struct span){start, start + part->length};
            attempt->match->whole.start = name.start;
            if (!has_name || is_name(part->gap, name))
                return true;
        }
        if (!part->length)
            break;
    }
    return false;
}

bool wording_match(const struct wording *wording, const char *line, const struct folded_line *lower,
                   struct wording_match *match)
{
    // Wordings that start alike are told apart by their ends.
    for (size_t i = wording->count; i--;)
        if (!folded_line_may_have(lower, wording->parts[i].literal))
            return false;
    struct attempt attempt = {wording, line, lower->text, match, MOST_TRIES * MOST_WORDING_PARTS};
    memset(match->names, 0, sizeof match->names);
    return match_from(&attempt, 0, line);
}

const char *wording_quote(struct arena *arena, const struct wording *wording,
                          const struct wording_match *match)
{
    text_buffer quote = {0};
    const char *copied = match->whole.start;
    for (size_t i = 0; i < wording->count; i++) {
        const struct span literal = match->literals[i];
        const struct span gap = unquoted((struct span){copied, literal.start});
        if (wording->parts[i].gap == LOG_NAME_COUNT && span_length(gap)) {
            text_put(arena, &quote, "...", 3);
            copied = literal.start;
        }
        text_put(arena, &quote, copied, (size_t)(literal.end - copied));
        copied = literal.end;
    }
    if (!wording->parts[wording->count - 1].length && *copied && strchr("'\"", *copied))
        text_put(arena, &quote, copied, 1);
    return text_trim(arena, text_finish(quote));
}
