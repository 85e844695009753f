#include "inspect/run_last_words.h"

#include "base/path.h"

#include <ctype.h>

static bool has_any(struct arena *arena, const char *line, const char *phrases)
{
    strings list = text_words(arena, phrases, "|");
    vec_each (phrase, list)
        if (strcasestr(line, *phrase))
            return true;
    return false;
}

// Frames of a stack, rules, and what runtimes and shells add to any death.
static bool says_nothing(struct arena *arena, const char *line)
{
    if (isspace((unsigned char)*line))
        return !text_starts(line, "  what():");
    return !line[strspn(line, "-=*# ")] || *line == '[' ||
           has_any(arena, line, "abort|exiting|core dumped|terminate called|segmentation fault");
}

static bool shrugs(struct arena *arena, const char *line)
{
    return has_any(arena, line, "warning|continuing|falling back|fall back|skipping|ignoring");
}

static bool names_fault(const char *line, const char *asked, const struct fault *fault)
{
    vec_each (symbol, fault->symbols)
        if (strstr(line, symbol->name))
            return true;
    return strstr(line, path_name(asked)) || (fault->name && strstr(line, path_name(fault->name)));
}

// How Python and Java begin to report an exception.
static bool is_exception(const char *line)
{
    return text_matches(line, "Exception?in?thread* Traceback?(most*");
}

enum tie last_words_tie(struct arena *arena, const char *words, const char *asked,
                        const struct fault *fault)
{
    enum tie tie = TIE_NONE;
    bool is_in_exception = false, is_chained = false;
    strings lines = text_words(arena, words, "\r\n");
    vec_each (line, lines) {
        const bool begins_exception = is_exception(*line);
        if (!says_nothing(arena, *line) || *line[0] == '[') {
            if (names_fault(*line, asked, fault)) {
                is_in_exception |= begins_exception;
                tie = !is_in_exception && shrugs(arena, *line) ? TIE_MENTIONED : TIE_LAST;
                continue;
            }
        }
        if (has_any(arena, *line, "the above exception")) {
            is_chained = true;
        } else if (begins_exception) {
            tie = tie == TIE_LAST && !is_chained ? TIE_MENTIONED : tie;
            is_in_exception = true;
            is_chained = false;
        } else if (tie == TIE_LAST && !is_in_exception && !says_nothing(arena, *line) &&
                   (shrugs(arena, *line) || !has_any(arena, *line, "load|librar|plug|import"))) {
            tie = TIE_MENTIONED;
        }
    }
    return tie;
}

// The lines of its last exception, or else the last few that say something.
static strings last_complaint(struct arena *arena, const char *words)
{
    enum { MOST_LINES = 3 };
    strings lines = text_words(arena, words, "\r\n"), said = {0};
    bool is_in_exception = false;
    vec_each (line, lines) {
        if (is_exception(*line)) {
            said.count = 0;
            is_in_exception = true;
        }
        if ((!says_nothing(arena, *line) || *line[0] == '[') &&
            (is_in_exception || !shrugs(arena, *line)))
            vec_push(arena, &said, *line);
    }
    return is_in_exception || said.count <= MOST_LINES
               ? said
               : strings_range(said, said.count - MOST_LINES, said.count);
}

bool last_words_blame_cuda(struct arena *arena, const char *words)
{
    strings all = text_words(arena, strings_join(arena, last_complaint(arena, words), " "), " "),
            prose = {0};
    vec_each (word, all)
        if (!strchr(*word, '/'))
            vec_push(arena, &prose, *word);
    return has_any(arena, strings_join(arena, prose, " "), "cuda|cuinit|nvidia|no gpu") ||
           last_words_blame_kernels(arena, words);
}

bool last_words_blame_kernels(struct arena *arena, const char *words)
{
    return has_any(
        arena, strings_join(arena, last_complaint(arena, words), "\n"),
        "kernel image|KernelImage|invalid device function|no_binary|ptx|error 209|error 222");
}

bool last_words_refuse_version(struct arena *arena, const char *words, const char *stem)
{
    const char *name = text_after(stem, "lib");
    strings lines = text_words(arena, words, "\r\n");
    vec_each (line, lines)
        if (name && strlen(name) > 3 && strcasestr(*line, name) && !shrugs(arena, *line) &&
            has_any(
                arena, *line,
                "compiled with|compiled against|built against|version mismatch|version_mismatch"))
            return true;
    return false;
}

bool last_words_name_link_error(struct arena *arena, const char *words)
{
    return has_any(arena, strings_join(arena, last_complaint(arena, words), "\n"),
                   "UnsatisfiedLinkError|ImportError|ModuleNotFoundError");
}
