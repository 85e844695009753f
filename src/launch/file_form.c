#include "launch/file_form.h"

#include "base/environment.h"
#include "base/path.h"
#include "base/shell.h"

struct form {
    struct arena *arena;
    const char *reader, *path;
    struct bytes content;
    strings rows;
    bool may_pass;
};

static struct form form_of(struct arena *arena, const char *reader, const char *path,
                           struct bytes content)
{
    return (struct form){arena, reader, path, content,
                         text_fields(arena, text_of_bytes(arena, content), "\n")};
}

static const struct misread_file *misread(const struct form *form, const char *const *row,
                                          const char *flaw, const char *cure)
{
    struct arena *arena = form->arena;
    return ARENA_NEW(
        arena, struct misread_file, form->reader, form->path, row - form->rows.items + 1, flaw,
        text_format(arena, "%s %s", cure, shell_quote(arena, form->path)), form->may_pass);
}

static const char *without_comment(struct arena *arena, const char *row)
{
    return text_slice(arena, row, strcspn(row, "#"));
}

static const struct misread_file *find_encoding_flaw(const struct form *form)
{
    if (bytes_start_with(form->content, "\xff\xfe") || bytes_start_with(form->content, "\xfe\xff"))
        return misread(form, form->rows.items, "is UTF-16, as PowerShell saves text",
                       "dos2unix -r");
    if (bytes_without_mark(form->content).size < form->content.size)
        return misread(form, form->rows.items, "starts with a byte order mark",
                       "sed -i '1s/^\\xef\\xbb\\xbf//'");
    return NULL;
}

// What no launcher reads as it was meant.
static const struct misread_file *find_grave_flaw(const struct form *form)
{
    const struct misread_file *encoding = find_encoding_flaw(form);
    vec_each (row, form->rows)
        if (!encoding && *text_trim(form->arena, *row + strcspn(*row, "\r")))
            return misread(form, row, "has old Mac line ends (CR)", "sed -i 's/\\r/\\n/g'");
    return encoding;
}

static const struct misread_file *find_common_flaw(const struct form *form,
                                                   enum launcher_family family)
{
    const struct misread_file *grave = find_grave_flaw(form);
    if (grave)
        return grave;
    vec_each (row, form->rows) {
        const char *words = without_comment(form->arena, *row);
        if (strchr(words, '\r') && family != LAUNCHER_HYDRA)
            return misread(form, row, "has Windows line ends (CRLF)", "sed -i 's/\\r$//'");
        if (strstr(words, "\u00a0"))
            return misread(form, row, "has a no-break space, as text from a web page may",
                           "sed -i 's/\\xc2\\xa0/ /g'");
    }
    return NULL;
}

// Version 5 leaves its command line to prterun.
static bool is_open_mpi_5(struct arena *arena, const struct launch_line *line)
{
    struct bytes content = {0};
    files_map(arena, line->files, line->launcher_path, &content);
    return text_equal(path_name(line->launcher_path), "prterun") ||
           bytes_find(content, "prterun").size;
}

const struct misread_file *file_form_of_app_file(struct arena *arena,
                                                 const struct launch_line *line, const char *path,
                                                 struct bytes content)
{
    struct form form = form_of(arena, vec_last(line->front.words), path, content);
    const struct misread_file *common = find_common_flaw(&form, line->launcher->family);
    if (common || line->launcher->family != LAUNCHER_OPEN_MPI)
        return common;
    vec_each (row, form.rows)
        if (strchr(text_trim(arena, without_comment(arena, *row)), '\t'))
            return misread(&form, row, "has a tab between words", "sed -i 's/\\t/ /g'");
    if (!is_open_mpi_5(arena, line))
        return NULL;
    form.reader = "Open MPI 5.0"; // later releases take these
    form.may_pass = true;
    vec_each (row, form.rows) {
        const char *words = text_trim(arena, without_comment(arena, *row));
        const bool is_last = row == &vec_last(form.rows);
        if (!*words && (!is_last || **row))
            return misread(&form, row, "has a blank line or a comment",
                           "sed -i '/^[[:space:]]*\\(#\\|$\\)/d'");
        if (is_last && *words && !text_ends(*row, " "))
            return misread(&form, row, "has no line end after its last word", "echo >>");
    }
    return NULL;
}

const struct misread_file *file_form_of_host_files(struct arena *arena,
                                                   const struct launch_line *line, bool has_failed)
{
    vec_each (segment, line->segments) {
        const char *path = segment_value(segment, ROLE_HOST_FILE);
        if (!path)
            path = environment_get(line->environment, line->launcher->host_file_variable);
        struct bytes content;
        if (!path || files_map(arena, line->files, path, &content))
            continue;
        struct form form = form_of(arena, vec_last(line->front.words), path, content);
        form.may_pass = !has_failed;
        const struct misread_file *found =
            has_failed ? find_common_flaw(&form, line->launcher->family) : find_grave_flaw(&form);
        if (found)
            return found;
        vec_each (row, form.rows)
            if (has_failed && line->launcher->family == LAUNCHER_SLURM && **row &&
                !*text_trim(arena, *row))
                return misread(&form, row, "has a line of blanks", "sed -i '/^[[:space:]]*$/d'");
    }
    return NULL;
}

const struct misread_file *file_form_of_java_arguments(struct arena *arena,
                                                       const struct launch_line *line)
{
    const strings words = line->segments.items[0].command.words;
    if (!words.count || !text_equal(path_name(words.items[0]), "java"))
        return NULL;
    // Words after the main class or the jar are the application's.
    for (size_t i = 1; i < words.count && strchr("-@", *words.items[i]); i++) {
        const char *path = text_after(words.items[i], "@");
        struct bytes content;
        i += text_among(words.items[i], "-cp -classpath --class-path");
        // java drops a mark that touches a comment, along with the comment.
        if (!path || files_map(arena, line->files, path, &content) ||
            bytes_start_with(bytes_without_mark(content), "#"))
            continue;
        const struct form form = form_of(arena, words.items[0], path, content);
        if (find_encoding_flaw(&form))
            return find_encoding_flaw(&form);
    }
    return NULL;
}
