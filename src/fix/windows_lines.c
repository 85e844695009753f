// Fixes as lines for cmd and PowerShell. What a shell cannot be given safely yields no line for it.
#include "fix/windows_cures.h"

enum shell { CMD, POWERSHELL };

struct writer {
    struct arena *arena;
    enum shell shell;
    strings steps;
    bool has_failed;
};

// cmd expands % and ! even between quotes. PowerShell's versions differ on passing double quotes.
static const char *checked(struct writer *writer, const char *text)
{
    writer->has_failed |= strpbrk(text, writer->shell == CMD ? "\"%!" : "\"") ||
                          !text_equal(text_printable(writer->arena, text), text);
    return text;
}

static const char *quoted(struct writer *writer, const char *word)
{
    struct arena *arena = writer->arena;
    checked(writer, word);
    if (writer->shell == POWERSHELL) {
        // It takes typographic quotes for quotes too.
        strings marks = text_words(arena, "' \u2018 \u2019 \u201a \u201b", " ");
        vec_each (mark, marks)
            word = text_replace(arena, word, *mark, text_format(arena, "%s%s", *mark, *mark));

        return text_format(arena, "'%s'", word);
    }
    if (*word && !strpbrk(word, " &|<>^();,"))
        return word;
    // Backslashes before the closing quote count in pairs.
    const char *tail = word + strlen(word);
    while (tail > word && tail[-1] == '\\')
        tail--;
    return text_format(arena, "\"%s%s\"", word, tail);
}

static void set_variable(struct writer *writer, const char *name, const char *value, bool prepends)
{
    struct arena *arena = writer->arena;
    if (writer->shell == CMD)
        strings_addf(arena, &writer->steps, "set \"%s=%s%s\"", name, checked(writer, value),
                     prepends ? text_format(arena, ";%%%s%%", name) : "");
    else
        strings_addf(arena, &writer->steps, "$env:%s = %s%s", name,
                     quoted(writer, prepends ? text_format(arena, "%s;", value) : value),
                     prepends ? text_format(arena, " + $env:%s", name) : "");
}

// A file is moved aside and not deleted, so that the step can be undone.
static void change_file(struct writer *writer, struct edit edit)
{
    struct arena *arena = writer->arena;
    if (edit.kind == EDIT_REMOVE)
        strings_addf(arena, &writer->steps,
                     writer->shell == CMD ? "move %s %s" : "Move-Item -LiteralPath %s %s",
                     quoted(writer, edit.name),
                     quoted(writer, text_format(arena, "%s.old", edit.name)));
    writer->has_failed |= edit.kind == EDIT_DLL_DIRECTORY;
}

strings windows_edit_words(struct arena *arena, strings words, edits list)
{
    words = vec_clone(arena, words);
    vec_each (edit, list)
        vec_each (word, words)
            if (edit->kind == EDIT_OPTION && text_starts(*word, edit->name))
                *word = text_format(arena, "%s%s", edit->name, edit->value);
    return words;
}

static const char *line_for(struct arena *arena, enum shell shell, edits list, strings assignments,
                            strings words)
{
    struct writer writer = {arena, shell};
    const char *given = NULL;
    vec_each (assignment, assignments) {
        const char *name = text_slice(arena, *assignment, strcspn(*assignment, "="));
        if (!strcasecmp(name, "PATH"))
            given = strchr(*assignment, '=') + 1;
        else
            set_variable(&writer, name, strchr(*assignment, '=') + 1, false);
    }
    // cmd expands %PATH% once for the whole line, so all changes to it must be made in one step.
    strings folders = {0};
    vec_each (edit, list) {
        if (edit->kind == EDIT_PREPEND)
            vec_insert(arena, &folders, 0, edit->value);
        else
            change_file(&writer, *edit);
    }
    if (given)
        vec_push(arena, &folders, given);
    if (folders.count)
        set_variable(&writer, "PATH", strings_join(arena, folders, ";"), !given);
    strings call = {0};
    words = windows_edit_words(arena, words, list);
    vec_each (word, words) {
        // Windows PowerShell drops an empty argument, and garbles one that it has to quote after a
        // backslash.
        writer.has_failed |=
            shell == POWERSHELL && (!**word || (strchr(*word, ' ') && text_ends(*word, "\\")));
        vec_push(arena, &call, quoted(&writer, *word));
    }
    if (call.count)
        strings_addf(arena, &writer.steps, "%s%s", shell == CMD ? "" : "& ",
                     strings_join(arena, call, " "));
    return writer.has_failed || !writer.steps.count
               ? NULL
               : strings_join(arena, writer.steps, shell == CMD ? " && " : "; ");
}

void windows_write_lines(struct arena *arena, struct loading *facts, strings assignments,
                         strings words)
{
    vec_each (remedy, facts->remedies) {
        bool starts_job = words.count && remedy->cures_all;
        const struct fix bare = *remedy->fix;
        bool has_first = false;
        for (enum shell shell = CMD; shell <= POWERSHELL; shell++) {
            const char *line =
                line_for(arena, shell, remedy->edits, starts_job ? assignments : (strings){0},
                         starts_job ? words : (strings){0});
            const char *name = shell == CMD ? "cmd" : "PowerShell";
            if (!line)
                continue;
            struct fix *fix = arena_copy(arena, &bare, sizeof bare);
            fix->command = starts_job ? line : NULL;
            fix->text = text_format(arena, "%s, in %s%s%s", has_first ? "the same" : bare.text,
                                    name, starts_job ? "" : ": ", starts_job ? "" : line);
            *(has_first ? &remedy->other_shell : &remedy->fix) = fix;
            has_first = true;
        }
    }
}
