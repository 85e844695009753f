#include "inspect/log_scan.h"

#include "base/map.h"
#include "formats/log_text.h"
#include "formats/phrase_search.h"
#include "inspect/log_remarks.h"
#include "system/input.h"

// Of a longer line, only the part around a message is looked at.
enum { LONGEST_LINE = 4096, LONGEST_RUN_ON = 512, SEQUEL_LINES = 16, MOST_CANDIDATES = 64 };

typedef VEC(struct wording) wordings;

struct log_scan {
    struct remark_book *book;
    wordings says, *sequels;
    numbers query_of;           // for each of `says`
    VEC(numbers *) wordings_of; // for each anchor
    const struct phrase_search *search;
    struct log_decoder decoder;

    char *text; // the last lines of the previous piece, and then the new piece
    size_t size;
    const char *end;
    const char *counted; // how far `line_number` has followed it
    int64_t line_number, worded_lines;
    bool has_words; // the line at `counted`

    struct span held; // a line with anchors in it, of which there may be more
    size_t candidates[MOST_CANDIDATES], candidate_count;

    struct { // the last message that goes on in later lines
        struct remark_entry *entry;
        size_t query;
        const char *from;
        int lines_left;
    } open;

    char line[LONGEST_LINE + LONGEST_RUN_ON + 2];
    struct folded_line lower;
};

static void compile_all(struct arena *arena, const char *texts, wordings *list)
{
    const strings lines = text_words(arena, texts, "\n");
    vec_each (line, lines)
        vec_push(arena, list, wording_compile(arena, *line));
}

struct log_scan *log_scan_begin(struct arena *arena, log_queries queries, strings environment)
{
    struct log_scan *scan = arena_alloc(arena, sizeof *scan);
    scan->book = remark_book_create(arena, queries.count, environment);
    scan->sequels = arena_alloc(arena, queries.count * sizeof *scan->sequels);
    scan->text = arena_alloc(arena, (size_t)2 * LONGEST_LINE + (size_t)LOG_TEXT_GROWTH * LOG_PIECE);
    scan->lower.text = arena_alloc(arena, sizeof scan->line);
    scan->line_number = 1;
    for (size_t i = 0; i < queries.count; i++) {
        compile_all(arena, queries.items[i].says, &scan->says);
        compile_all(arena, queries.items[i].then, &scan->sequels[i]);
        while (scan->query_of.count < scan->says.count)
            vec_push(arena, &scan->query_of, (int64_t)i);
    }
    strings anchors = {0};
    struct map users = {0};
    vec_each (wording, scan->says) {
        numbers **list = (numbers **)map_slot(arena, &users, wording->anchor);
        if (!*list) {
            *list = *vec_push(arena, &scan->wordings_of, arena_alloc(arena, sizeof **list));
            vec_push(arena, &anchors, wording->anchor);
        }
        vec_push(arena, *list, wording - scan->says.items);
    }
    scan->search = phrase_search_create(arena, anchors);
    return scan;
}

// A progress bar's carriage return ends what it says, though not the line as editors count them.
static bool is_break(char c)
{
    return c == '\n' || c == '\r';
}

// What a blank line may hold, also in a quoted mail.
static bool is_filler(char c)
{
    return c == ' ' || c == '\t' || c == '>' || is_break(c);
}

static void count_lines_to(struct log_scan *scan, const char *end)
{
    while (scan->counted < end) {
        const char *at = scan->counted, *line_end = memchr(at, '\n', (size_t)(end - at));
        while (at < end && is_filler(*at) && *at != '\n')
            at++;
        scan->has_words |= at < end && *at != '\n';
        scan->counted = line_end ? line_end + 1 : end;
        if (line_end) {
            scan->line_number++;
            scan->worded_lines += scan->has_words;
            scan->has_words = false;
        }
    }
}

static struct span line_around(const struct log_scan *scan, const char *at)
{
    struct span line = {at, at};
    while (line.start > scan->text && span_length(line) < LONGEST_LINE / 2 &&
           !is_break(line.start[-1]))
        line.start--;
    while (line.end < scan->end && span_length(line) < LONGEST_LINE && !is_break(*line.end))
        line.end++;
    return line;
}

// The start of the next line that is not blank.
static struct span line_after(const struct log_scan *scan, struct span line)
{
    const char *limit =
        scan->end - line.end < LONGEST_RUN_ON ? scan->end : line.end + LONGEST_RUN_ON;
    struct span next = {line.end};
    while (next.start < limit && is_filler(*next.start))
        next.start++;
    for (next.end = next.start; next.end < limit && !is_break(*next.end);)
        next.end++;
    return next;
}

static void take_line(struct log_scan *scan, struct span span, bool runs_on, struct log_line *line)
{
    size_t length = span_length(span);
    memcpy(scan->line, span.start, length);
    if (runs_on) {
        const struct span next = line_after(scan, span);
        while (length && scan->line[length - 1] == ' ')
            length--;
        scan->line[length++] = ' ';
        memcpy(scan->line + length, next.start, span_length(next));
        length += span_length(next);
    }
    scan->line[length] = 0;
    folded_line_set(&scan->lower, scan->line, length);
    line->text = scan->line;
    line->lower = &scan->lower;
}

static bool matches(const struct wording *wording, struct log_line *line)
{
    if (!wording_match(wording, line->text, line->lower, &line->match))
        return false;
    line->wording = wording;
    line->prefix = log_prefix_read(line->text, line->match.whole.start);
    return true;
}

static void read_sequels(struct log_scan *scan, const char *end)
{
    while (scan->open.lines_left && scan->open.from < end) {
        if (is_break(*scan->open.from)) {
            scan->open.from++;
            continue;
        }
        struct span span = line_around(scan, scan->open.from);
        struct log_line line;
        take_line(scan, span, false, &line);
        scan->open.from = span.end;
        scan->open.lines_left -= line.text[strspn(line.text, " \t>")] != 0;
        vec_each (wording, scan->sequels[scan->open.query])
            if (matches(wording, &line)) {
                remark_book_extend(scan->book, scan->open.entry, &line);
                break;
            }
    }
}

static void judge_held_line(struct log_scan *scan)
{
    const size_t count = scan->candidate_count;
    if (!count)
        return;
    scan->candidate_count = 0;
    read_sequels(scan, scan->held.end);
    count_lines_to(scan, scan->held.start);
    struct log_line line;
    line.number = scan->line_number;
    line.worded_lines = scan->worded_lines + 1;
    for (size_t i = 0; i < count; i++) {
        const struct wording *wording = &scan->says.items[scan->candidates[i]];
        if (!i || wording->runs_on != scan->says.items[scan->candidates[i - 1]].runs_on)
            take_line(scan, scan->held, wording->runs_on, &line);
        if (!matches(wording, &line))
            continue;
        const size_t query = (size_t)scan->query_of.items[scan->candidates[i]];
        struct remark_entry *entry = remark_book_add(scan->book, query, &line);
        if (entry && scan->sequels[query].count)
            scan->open = (typeof(scan->open)){entry, query, scan->held.end, SEQUEL_LINES};
        return;
    }
}

// In the order of the queries, and each once.
static void add_candidate(struct log_scan *scan, size_t wording)
{
    size_t place = 0;
    while (place < scan->candidate_count && scan->candidates[place] < wording)
        place++;
    if (scan->candidate_count == MOST_CANDIDATES ||
        (place < scan->candidate_count && scan->candidates[place] == wording))
        return;
    memmove(scan->candidates + place + 1, scan->candidates + place,
            (scan->candidate_count++ - place) * sizeof *scan->candidates);
    scan->candidates[place] = wording;
}

static void note_anchor(void *context, size_t anchor, const char *at)
{
    struct log_scan *scan = context;
    // In a line that was cut, a message that starts near the cut gets a part of its own.
    const size_t margin = span_length(scan->held) == LONGEST_LINE ? LONGEST_LINE / 4 : 0;
    if (!scan->candidate_count || at + margin >= scan->held.end) {
        judge_held_line(scan);
        scan->held = line_around(scan, at);
    }
    vec_each (wording, *scan->wordings_of.items[anchor])
        add_candidate(scan, (size_t)*wording);
}

// Reads the text up to `end`, and keeps what follows `kept` for the next piece.
static void read_text(struct log_scan *scan, size_t end, size_t kept)
{
    scan->counted = scan->open.from = scan->text;
    scan->end = scan->text + scan->size;
    phrase_search_run(scan->search, scan->text, end, note_anchor, scan);
    judge_held_line(scan);
    read_sequels(scan, scan->text + kept);
    count_lines_to(scan, scan->text + kept);
    scan->size -= kept;
    memmove(scan->text, scan->text + kept, scan->size);
}

void log_scan_feed(struct log_scan *scan, struct bytes piece)
{
    scan->size += log_text_decode(&scan->decoder, piece, scan->text + scan->size);
    const size_t last = scan->size > LONGEST_RUN_ON ? scan->size - LONGEST_RUN_ON : 0;
    size_t end = last;
    while (end && last - end < LONGEST_LINE && !is_break(scan->text[end - 1]))
        end--;
    if (!end || is_break(scan->text[end - 1]))
        read_text(scan, end, end);
    else // an overlap, so that a message in a very long line is whole on one side
        read_text(scan, end + LONGEST_LINE / 2, end);
}

void log_scan_end(struct log_scan *scan, struct log *log)
{
    const bool has_unended_line = scan->size && scan->text[scan->size - 1] != '\n';
    read_text(scan, scan->size, scan->size);
    log->lines = scan->line_number - !has_unended_line;
    remark_book_close(scan->book, scan->worded_lines + scan->has_words, log);
}

static int read_piece(int file, unsigned char *buffer, size_t *size)
{
    *size = 0;
    for (size_t more = 1; more && *size < LOG_PIECE; *size += more) {
        more = LOG_PIECE - *size;
        const int error = input_read(file, buffer + *size, &more);
        if (error)
            return error;
    }
    return 0;
}

const char *log_scan_file(struct arena *arena, const char *path, log_queries queries,
                          strings environment, struct log *log)
{
    int file, error = input_open(arena, path, &file);
    struct log_scan *scan = log_scan_begin(arena, queries, environment);
    unsigned char *buffer = arena_alloc(arena, LOG_PIECE);
    struct bytes piece = {buffer, LOG_PIECE};
    while (!error && piece.size == LOG_PIECE && !(error = read_piece(file, buffer, &piece.size))) {
        if (!scan->decoder.encoding && log_text_objection(piece))
            return log_text_objection(piece);
        log_scan_feed(scan, piece);
    }
    *log = (struct log){text_equal(path, "-") ? "standard input" : path};
    log_scan_end(scan, log);
    return error ? strerror(error) : NULL;
}
