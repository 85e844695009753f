#include "launch/line.h"

#include "base/environment.h"
#include "base/path.h"
#include "launch/file_form.h"
#include "system/search_path.h"

struct reader {
    struct arena *arena;
    struct launch_line *line;
    strings marks;
    bool starts_no_job;
};

static size_t find_mark(const struct reader *reader, strings words)
{
    size_t at = 0;
    while (at < words.count && !strings_contain(reader->marks, words.items[at]))
        at++;
    return at;
}

// Splits the words after the options. `unclear` is why the options could not be read to their end.
static const char *read_command(const struct reader *reader, strings words, const char *unclear,
                                struct segment *segment)
{
    size_t application = 0;
    if (!unclear)
        unclear = command_find_application(reader->arena, &words, &application);
    size_t mark = find_mark(reader, words);
    if (mark == words.count && unclear && words.count &&
        text_among(words.items[0], "sbatch salloc"))
        return text_format(reader->arena,
                           "%s asks for an allocation; put jobdoctor inside it, in front of the "
                           "srun or mpirun line",
                           words.items[0]);
    if (mark == words.count && unclear)
        return text_format(reader->arena,
                           "cannot tell which word is the application: %s. Mark it with --app, as "
                           "in: jobdoctor check --app ./my_program -- COMMAND...",
                           unclear);
    if (mark == words.count || (!unclear && mark <= application))
        mark = 0;
    segment->outer = strings_range(words, 0, mark);
    segment->command.words = strings_range(words, mark, words.count);
    return NULL;
}

static const char *read_segment(struct reader *reader, strings words, struct segment *segment)
{
    const char *unclear = NULL;
    while (words.count && words.items[0][0] == '-' && !unclear) {
        if (text_equal(words.items[0], "--")) {
            words = strings_range(words, 1, words.count);
            break;
        }
        struct launch_option option = option_read(reader->arena, reader->line->launcher, words);
        if (!option.spec) {
            unclear = text_format(reader->arena, "%s's option %s is unknown or lacks a value",
                                  reader->line->launcher->name, words.items[0]);
            break;
        }
        if (option.spec->role == ROLE_REFUSED)
            return text_format(reader->arena,
                               "cannot check a job that uses %s; check it without that option",
                               words.items[0]);
        reader->starts_no_job |= option.spec->role == ROLE_NO_JOB;
        vec_push(reader->arena, &segment->options, option);
        words = strings_range(words, option.words.count, words.count);
    }
    return read_command(reader, words, unclear, segment);
}

static const char *read_segments(struct reader *reader, strings words)
{
    for (size_t first = 0, end = 0; first <= words.count; first = ++end) {
        while (end < words.count && !text_equal(words.items[end], ":"))
            end++;
        struct segment segment = {0};
        const char *error = read_segment(reader, strings_range(words, first, end), &segment);
        if (error)
            return error;
        if (segment.options.count || segment.command.words.count)
            vec_push(reader->arena, &reader->line->segments, segment);
    }
    return NULL;
}

// An app file is a list of segments, so the line is rewritten as if they had been typed.
static const char *read_app_file(struct reader *reader, const char *path)
{
    enum { LARGEST_APP_FILE = 1 << 20 };
    struct arena *arena = reader->arena;
    struct launch_line *line = reader->line;
    bool is_open_mpi = line->launcher->family == LAUNCHER_OPEN_MPI;
    struct bytes content;
    int error = files_map(arena, line->files, path, &content);
    if (error || content.size > LARGEST_APP_FILE)
        return text_format(arena, "cannot read %s: %s", path,
                           error ? files_error_text(error) : "it is larger than 1 MiB");
    line->misread_app_file = file_form_of_app_file(arena, line, path, content);
    bool joins_lines = launcher_joins_lines(arena, line->files, line->launcher_path);
    strings words = {0};
    // Open MPI ignores per-application options, -x among them, beside an app file.
    vec_each (option, line->segments.items[0].options)
        if (option->spec->role != ROLE_APP_FILE && !(is_open_mpi && option->spec->is_local))
            vec_append(arena, &words, option->words);
    strings rows = text_words(arena, text_of_bytes(arena, content), "\n");
    vec_each (row, rows) {
        char *text = text_slice(arena, *row, strcspn(*row, "#"));
        char *comment = is_open_mpi ? strstr(text, "//") : NULL;
        if (comment)
            *comment = 0;
        if (!*text_trim(arena, text))
            continue;
        vec_append(arena, &words, text_words(arena, text, line->launcher->app_file_blanks));
        if (!joins_lines)
            vec_push(arena, &words, ":");
    }
    line->segments.count = 0;
    return read_segments(reader, words);
}

// Intel's -path is no search: it goes in front of any relative name. The line is rewritten so.
static void join_folders(struct arena *arena, struct launch_line *line)
{
    const char *common = NULL;
    vec_each (segment, line->segments) {
        const char *own = NULL;
        for (size_t i = segment->options.count; i--;) {
            const struct launch_option option = segment->options.items[i];
            if (option.spec->role != ROLE_SEARCH_PATH)
                continue;
            *(option.spec->is_local ? &own : &common) = option.values.items[0];
            vec_remove(&segment->options, i, 1);
        }
        strings *words = segment->outer.count ? &segment->outer : &segment->command.words;
        if ((own || common) && words->items[0][0] != '/') {
            *words = vec_clone(arena, *words);
            words->items[0] = path_join(arena, own ? own : common, words->items[0]);
        }
    }
}

static const char *read_launch(struct reader *reader, strings words)
{
    struct launch_line *line = reader->line;
    const char *no_application = text_format(reader->arena, "%s is given no application to start",
                                             vec_last(line->front.words));
    const char *error = read_segments(reader, words);
    const char *app_file =
        line->segments.count ? segment_value(line->segments.items, ROLE_APP_FILE) : NULL;
    if (!error && app_file)
        error = read_app_file(reader, app_file);
    if (error || reader->starts_no_job)
        return error;
    if (line->launcher->family == LAUNCHER_SLURM && line->segments.count > 1)
        return "cannot check a heterogeneous job step; check each part alone";
    vec_each (segment, line->segments) {
        if (segment_value(segment, ROLE_APP_FILE))
            return "an app file may be named only once, before any application";
        if (!segment->command.words.count)
            return no_application;
    }
    if (line->launcher == &intel_launcher)
        join_folders(reader->arena, line);
    return line->segments.count ? NULL : no_application;
}

// Works out what the wrappers before words[end] would hand to it.
static void pass_wrappers(struct arena *arena, strings words, size_t end, struct launch_line *line)
{
    struct wrapper wrapper;
    for (size_t at = 0; at < end; at += wrapper.length) {
        wrapper_read(arena, &words, at, &wrapper);
        line->environment = wrapper_apply(arena, &wrapper, line->environment);
        if (wrapper.directory)
            line->files = files_in_directory(arena, line->files, wrapper.directory);
        if (wrapper.can_refuse)
            vec_append(arena, &line->start_words, strings_range(words, at, at + wrapper.length));
    }
}

// Leaves line->launcher NULL if words[at] is not a launcher that can start a job here.
static const char *try_launcher(struct reader *reader, struct command whole, size_t at)
{
    struct arena *arena = reader->arena;
    struct launch_line *line = reader->line;
    const char *word = whole.words.items[at];
    pass_wrappers(arena, whole.words, at, line);
    const char *path =
        search_path_find(arena, line->files, environment_get(line->environment, "PATH"), word);
    if (!path || !files_may_execute(line->files, path))
        return NULL;
    line->launcher = launcher_identify(arena, line->files, path);
    if (!line->launcher)
        return read_command(reader, whole.words,
                            text_format(arena, "%s is no launcher that jobdoctor knows", path),
                            &(struct segment){0});
    line->launcher_path = path;
    line->front = (struct command){whole.assignments, strings_range(whole.words, 0, at + 1)};
    vec_push(arena, &line->start_words, word);
    const char *error = read_launch(reader, strings_range(whole.words, at + 1, whole.words.count));
    if (reader->starts_no_job)
        line->launcher = NULL;
    return reader->starts_no_job ? NULL : error;
}

const char *line_read(struct arena *arena, const struct files *files, strings environment,
                      struct command whole, strings marks, struct launch_line *line)
{
    struct reader reader = {arena, line, marks, false};
    vec_each (mark, marks)
        if (!strings_contain(whole.words, *mark))
            return text_format(arena, "--app %s: the command has no such word", *mark);
    vec_each (assignment, whole.assignments)
        environment = environment_assign(arena, environment, *assignment);
    const struct launch_line plain = {.environment = environment, .files = files};

    size_t at;
    const char *unclear = command_find_application(arena, &whole.words, &at);
    if (!unclear && launcher_is_named(whole.words.items[at])) {
        *line = plain;
        const char *error = try_launcher(&reader, whole, at);
        if (error || line->launcher)
            return error;
    }
    *line = plain;
    struct segment *segment = vec_add(arena, &line->segments, 0);
    const char *error = read_command(&reader, whole.words, NULL, segment);
    *(segment->outer.count ? &line->front.assignments : &segment->command.assignments) =
        whole.assignments;
    return error;
}

bool line_needs_probe(const struct launch_line *line)
{
    return line->launcher || line->segments.items[0].outer.count;
}

bool line_needs_allocation(const struct launch_line *line)
{
    return line->launcher && line->launcher->family == LAUNCHER_SLURM &&
           !environment_get(line->environment, "SLURM_JOB_ID") &&
           !segment_value(line->segments.items, ROLE_ALLOCATION);
}

struct launch_line line_clone(struct arena *arena, const struct launch_line *line)
{
    struct launch_line clone = *line;
    clone.segments = vec_clone(arena, line->segments);
    vec_each (segment, clone.segments)
        segment->options = vec_clone(arena, segment->options);
    return clone;
}

const char *segment_value(const struct segment *segment, enum option_role role)
{
    const char *value = NULL;
    vec_each (option, segment->options)
        if (option->spec->role == role && option->values.count)
            value = option->values.items[0];
    return value;
}

const char *line_parameter(const struct launch_line *line, const char *name)
{
    vec_each (segment, line->segments)
        vec_each (option, segment->options)
            if (option->spec->role == ROLE_PARAMETER && text_equal(option->values.items[0], name))
                return option->values.items[1];
    return NULL;
}

bool line_has_option(const struct launch_line *line, const char *names)
{
    vec_each (segment, line->segments)
        vec_each (option, segment->options)
            if (text_among(option->words.items[0] + strspn(option->words.items[0], "-"), names))
                return true;
    return false;
}

const char *segment_directory(struct arena *arena, const struct launch_line *line,
                              const struct segment *segment)
{
    const char *named = segment_value(segment, ROLE_DIRECTORY);
    return files_absolute(arena, line->files, named ? named : "");
}
