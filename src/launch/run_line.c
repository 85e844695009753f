#include "launch/run_line.h"

#include "base/environment.h"
#include "launch/frames.h"

// Each is an option of Open MPI's --mca, or a variable.
static bool has_setting(struct arena *arena, const struct launch_line *line, const char *names)
{
    const bool is_slurm = line->launcher && line->launcher->family == LAUNCHER_SLURM;
    strings list = text_words(arena, line->launcher ? names : "", " ");
    vec_each (name, list) {
        const char *value = line_parameter(line, *name);
        if (!value)
            value = environment_get(line->environment,
                                    is_slurm ? *name : text_format(arena, "OMPI_MCA_%s", *name));
        if (value && *value && !text_among(value, "0 false no"))
            return true;
    }
    return false;
}

enum error_route run_line_error_route(struct arena *arena, const struct launch_line *line)
{
    static const char harmless[] =
        "report-pid report-uri report-events stdin continuous outfile outfile-pattern s "
        "print-rank-map i input open-mode prolog epilog task-epilog mail-type mail-user Q quiet u "
        "unbuffered";
    if (has_setting(arena, line,
                    "SRUN_OUTPUT SRUN_ERROR SLURM_STDOUTMODE SLURM_STDERRMODE "
                    "orte_timestamp_output orte_xml_output orte_xml_file"))
        return ERRORS_ELSEWHERE;
    enum error_route route =
        has_setting(arena, line, "SLURM_LABELIO orte_tag_output") ? ERRORS_TAGGED : ERRORS_PLAIN;
    vec_each (segment, line->segments) {
        vec_each (option, segment->options) {
            const char *name = option->words.items[0] + strspn(option->words.items[0], "-");
            name = text_slice(arena, name, strcspn(name, "="));
            if (line->launcher->uses_getopt && text_starts(option->words.items[0], "-l"))
                route = ERRORS_TAGGED; // as in -ln4
            if (option->spec->role != ROLE_OUTPUT || text_among(name, harmless))
                continue;
            if (!text_among(name, "tag-output l label prepend-rank"))
                return ERRORS_ELSEWHERE;
            route = ERRORS_TAGGED;
        }
    }
    return route;
}

strings run_line_agent(struct arena *arena, const char *agent, const struct run_errand *errand,
                       strings command)
{
    strings words = {0};
    vec_append(arena, &words,
               STRINGS(agent, "run", "--as-agent", run_errand_encode(arena, errand), "--"));
    vec_append(arena, &words, command);
    return words;
}

strings run_line_words(struct arena *arena, const struct launch_line *line, const char *agent,
                       struct run_errand errand)
{
    strings words = vec_clone(arena, line->front.words);
    errand.launcher = line->launcher ? line->launcher->name : NULL;
    vec_each (segment, line->segments) {
        if (segment != line->segments.items)
            vec_push(arena, &words, ":");
        vec_each (option, segment->options)
            // Open MPI 5 would look for the agent itself under --path.
            if (option->spec->role != ROLE_SEARCH_PATH || segment->outer.count)
                vec_append(arena, &words, option->words);
        errand.segment = segment - line->segments.items;
        errand.directory = line->launcher ? segment_directory(arena, line, segment) : NULL;
        errand.search_path = segment_value(segment, ROLE_SEARCH_PATH);
        errand.searches_directory =
            line->launcher && line->launcher->searches_directory && !segment->outer.count;
        vec_append(arena, &words, segment->outer);
        vec_append(arena, &words, run_line_agent(arena, agent, &errand, segment->command.words));
    }
    return words;
}

// Where a frame could begin: at a whole mark, or at the part of one that ends the text.
static size_t find_mark(const char *text, size_t size, const char *mark)
{
    const char *whole = memmem(text, size, mark, strlen(mark));
    size_t at = whole ? (size_t)(whole - text) : size > strlen(mark) ? size - strlen(mark) : 0;
    while (!whole && at < size && memcmp(text + at, mark, size - at) != 0)
        at++;
    return at;
}

// A tag is "[1,0]<stderr>:", "[0] " or " 0: ".
static size_t without_tag(const char *text, size_t size)
{
    enum { LONGEST_TAG = 80 };
    size_t at = size;
    while (at && size - at < LONGEST_TAG && text[at - 1] != '\n' && text[at - 1] != '[')
        at--;
    if (at && text[at - 1] == '[')
        return at - 1;
    return strspn(text + at, " 0123456789:") >= size - at ? at : size;
}

void run_line_sift(struct arena *arena, const char *mark, enum error_route route,
                   text_buffer *mixed, text_buffer *frames, text_buffer *rest, bool is_final)
{
    size_t done = 0;
    while (done < mixed->count) {
        const char *text = mixed->items + done;
        size_t size = mixed->count - done, at = find_mark(text, size, mark);
        const char *end = memchr(text + at, '\n', size - at);
        // A tag may come ahead of its frame, so one that ends the text is held back too.
        size_t before = route == ERRORS_TAGGED ? without_tag(text, at) : at;
        if (!end && size - at < FRAME_SIZE) {
            before = is_final && size - at < strlen(mark) ? size : before;
            text_put(arena, rest, text, before);
            done += is_final ? size : before;
            break;
        }
        // If something has cut into the frame, only its mark is surely ours.
        size_t length = end && end + 1 - (text + at) == FRAME_SIZE ? FRAME_SIZE : strlen(mark);
        text_put(arena, rest, text, before);
        if (length == FRAME_SIZE)
            text_put(arena, frames, text + at, length);
        done += at + length;
    }
    if (done)
        vec_remove(mixed, 0, done);
}
