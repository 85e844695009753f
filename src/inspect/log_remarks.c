#include "inspect/log_remarks.h"

#include "base/environment.h"
#include "base/map.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    MOST_REMARKS_OF_A_QUERY = 24,
    MOST_HOSTS = 1 << 16,
    LONGEST_HOST = 255,
    MOST_RANKS = 1 << 20,
};

struct remark_entry {
    struct remark remark;
    const char *key[LOG_HOST]; // the names of its first line, secrets and all
    int64_t worded_lines;      // up to its last line
    struct map hosts;
    VEC(uint64_t) rank_bits;
};
typedef VEC(struct remark_entry *) entries;

struct remark_book {
    struct arena *arena;
    strings secrets;
    entries all, *by_query;
    enum log_launcher launcher;
    int64_t lines_left_out;
};

struct remark_book *remark_book_create(struct arena *arena, size_t query_count, strings environment)
{
    return ARENA_NEW(arena, struct remark_book, arena, environment_secrets(arena, environment),
                     .by_query = arena_alloc(arena, query_count * sizeof(entries)));
}

// A name may be a URL with a password, or a path with a token in it.
static const char *without_secrets(const struct remark_book *book, const char *text)
{
    struct arena *arena = book->arena;
    strings secrets = book->secrets, assignments = text_words(arena, text, " /?&;,'\"");
    secrets = vec_clone(arena, secrets);
    vec_append(arena, &secrets, environment_secrets(arena, assignments));
    vec_each (secret, secrets)
        text = text_replace(arena, text, strchr(*secret, '=') + 1, "...");
    const char *login = strstr(text, "//"), *end = login ? strchr(login, '@') : NULL;
    return end ? text_format(arena, "%.*s//...%s", (int)(login - text), text, end) : text;
}

// Before the message or, with `or_after`, anywhere outside it.
static bool has_word(const struct log_line *line, const char *word, bool or_after)
{
    if (!folded_line_may_have(line->lower, word))
        return false;
    const char *lower = line->lower->text, *first = strstr(lower, word);
    const struct span message = line->match.whole;
    return first && (first + strlen(word) - lower <= message.start - line->text ||
                     (or_after && strstr(lower + (message.end - line->text), word)));
}

// glog's stamp for a warning or information: "W0102 17:00" or "[I102 17:00".
static bool has_mild_stamp(struct span head)
{
    for (const char *at = head.start; at < head.end; at++) {
        if ((*at != 'w' && *at != 'i') || (at > head.start && !strchr(" [:", at[-1])))
            continue;
        const size_t digits = strspn(at + 1, "0123456789");
        if (digits >= 3 && at[digits + 1] == ' ' && isdigit((unsigned char)at[digits + 2]))
            return true;
    }
    return false;
}

// Programs try optional libraries and say so; tracebacks and shell traces quote source code.
static bool is_aside(const struct log_line *line)
{
    static const char *const before[] = {
        "warning", "warn:",    "[warn",  " warn ", " info ", "info:", "[info",
        "debug ",  "debug:",   "[debug", "raise ", "echo ",  "grep ", " w ",
        " i ",     "optional", "print(", "if \"",  "if '",   "note:", "ignoring"};
    static const char *const after[] = {"ignored",    "ignoring",   "falling back",
                                        "fall back",  "retrying",   "skipping",
                                        "continuing", "will retry", "trying again"};
    if (has_word(line, "nccl warn", false)) // its word for an error
        return false;
    for (size_t i = 0; i < COUNT_OF(before); i++)
        if (has_word(line, before[i], false))
            return true;
    for (size_t i = 0; i < COUNT_OF(after); i++)
        if (has_word(line, after[i], true))
            return true;
    const char *lower = line->lower->text;
    return has_mild_stamp((struct span){lower, lower + (line->match.whole.start - line->text)});
}

static void add_host(struct arena *arena, struct remark_entry *entry, struct span name)
{
    char host[LONGEST_HOST + 1];
    if (!name.start || span_length(name) > LONGEST_HOST || entry->remark.hosts.count == MOST_HOSTS)
        return;
    memcpy(host, name.start, span_length(name));
    host[span_length(name)] = 0;
    if (map_mark(arena, &entry->hosts, host))
        vec_push(arena, &entry->remark.hosts, text_copy(arena, host));
}

// From "3" or "0-3,7".
static void add_ranks(struct arena *arena, struct remark_entry *entry, struct span list)
{
    for (char *at = (char *)list.start; at && at < list.end; at++) {
        const long long first = strtoll(at, &at, 10);
        const long long last = at + 1 < list.end && *at == '-' ? strtoll(at + 1, &at, 10) : first;
        if (first < 0 || last < first || last >= MOST_RANKS)
            return;
        while (entry->rank_bits.count <= (size_t)last / 64)
            vec_push(arena, &entry->rank_bits, 0);
        for (long long rank = first; rank <= last;) {
            const bool is_whole_word = rank % 64 == 0 && last - rank >= 63;
            entry->rank_bits.items[rank / 64] |= is_whole_word ? UINT64_MAX : 1ULL << rank % 64;
            rank += is_whole_word ? 64 : 1;
        }
    }
}

void remark_book_extend(struct remark_book *book, struct remark_entry *entry,
                        const struct log_line *line)
{
    struct arena *arena = book->arena;
    const struct span *names = line->match.names;
    for (enum log_name name = 0; name < LOG_HOST; name++)
        if (names[name].start && !entry->remark.names[name])
            entry->remark.names[name] = without_secrets(
                book, text_slice(arena, names[name].start, span_length(names[name])));
    add_host(arena, entry, names[LOG_HOST].start ? names[LOG_HOST] : line->prefix.host);
    add_ranks(arena, entry, names[LOG_RANKS].start ? names[LOG_RANKS] : line->prefix.rank);
    if (!book->launcher)
        book->launcher = line->prefix.launcher;
}

static bool has_names(const struct remark_entry *entry, const struct span *names)
{
    for (enum log_name name = 0; name < LOG_HOST; name++) {
        const char *kept = entry->key[name];
        if (strlen(kept) != span_length(names[name]) ||
            (*kept && memcmp(kept, names[name].start, span_length(names[name])) != 0))
            return false;
    }
    return true;
}

static struct remark_entry *entry_for(struct remark_book *book, size_t query,
                                      const struct log_line *line)
{
    struct arena *arena = book->arena;
    const struct span *names = line->match.names;
    const bool aside = is_aside(line);
    size_t alike = 0;
    vec_each (entry, book->by_query[query]) {
        if ((*entry)->remark.is_aside == aside && has_names(*entry, names))
            return *entry;
        alike += (*entry)->remark.is_aside == aside;
    }
    if (alike == MOST_REMARKS_OF_A_QUERY) {
        book->lines_left_out += !aside;
        return NULL;
    }
    const char *quote = without_secrets(book, wording_quote(arena, line->wording, &line->match));
    struct remark_entry *entry = ARENA_NEW(arena, struct remark_entry,
                                           {query, quote, .is_aside = aside, .line = line->number});
    for (enum log_name name = 0; name < LOG_HOST; name++)
        entry->key[name] = text_slice(arena, names[name].start, span_length(names[name]));
    vec_push(arena, &book->by_query[query], entry);
    vec_push(arena, &book->all, entry);
    return entry;
}

struct remark_entry *remark_book_add(struct remark_book *book, size_t query,
                                     const struct log_line *line)
{
    struct remark_entry *entry = entry_for(book, query, line);
    if (entry) {
        entry->remark.count++;
        entry->worded_lines = line->worded_lines;
        remark_book_extend(book, entry, line);
    }
    return entry;
}

void remark_book_close(struct remark_book *book, int64_t worded_lines, struct log *log)
{
    vec_each (entry, book->all) {
        struct remark *remark = vec_push(book->arena, &log->remarks, (*entry)->remark);
        remark->lines_after = worded_lines - (*entry)->worded_lines;
        for (size_t rank = 0; rank < 64 * (*entry)->rank_bits.count; rank++)
            if ((*entry)->rank_bits.items[rank / 64] >> rank % 64 & 1)
                vec_push(book->arena, &remark->ranks, (int64_t)rank);
    }
    log->launcher = book->launcher;
    log->lines_left_out = book->lines_left_out;
}
