#include "inspect/subject.h"

#include "base/environment.h"
#include "base/path.h"
#include "fix/cures.h"
#include "inspect/plug_in.h"
#include "loader/exec.h"
#include "loader/java.h"
#include "loader/python.h"
#include "system/children.h"
#include "system/search_path.h"

enum { MOST_NESTED_SCRIPTS = 5 }; // the kernel's limit

// Where the chain of programs has got to.
struct walk {
    struct arena *arena;
    const struct subject *subject;
    struct loading *facts;
    struct load_request request;
    strings words;      // what is left to run
    strings unix_lines; // scripts to read without their carriage returns
    const char *script; // the one whose "#!" line supplied the first word
    const char *first_script;
    bool is_interpreter; // the kernel takes the first word as a path
    bool is_first;
    int scripts;
};

static const char *find_program(const struct walk *walk)
{
    struct arena *arena = walk->arena;
    const struct subject *subject = walk->subject;
    const char *word = walk->words.items[0];
    if (walk->is_interpreter || walk->request.interpreter || (walk->is_first && subject->file))
        return word;
    const char *path = environment_get(walk->request.environment, "PATH");
    if (walk->is_first && subject->search_path)
        path = text_format(arena, "%s:%s", subject->search_path, path ? path : "");
    if (walk->is_first && subject->searches_directory)
        path = text_format(arena, "%s:.", path ? path : ".");
    return search_path_find(arena, walk->request.files, path, word);
}

// A fault in starting the first word is the script's fault, if a script named it.
static void attribute_to_script(struct walk *walk, struct fault *fault)
{
    if (strchr(fault->name, '\r'))
        strings_addf(walk->arena, &fault->remarks,
                     "the name ends in a carriage return: %s has Windows line ends",
                     walk->script ? walk->script : "the file that holds it");
    if (walk->script) {
        fault->kind = FAULT_INTERPRETER_MISSING;
        fault->needed_by = walk->script;
    }
}

static void add_not_on_path(struct walk *walk)
{
    const char *path = environment_get(walk->request.environment, "PATH");
    struct fault *fault = vec_add(walk->arena, &walk->facts->faults, FAULT_PROGRAM_MISSING,
                                  walk->words.items[0], .detail = "it is not on PATH");
    strings_addf(walk->arena, &fault->searched, "PATH (%s)",
                 path ? strings_phrase(walk->arena, text_words(walk->arena, path, ":"), 6)
                      : "unset");
    attribute_to_script(walk, fault);
}

// Runs the wrapper on an idle agent, to see whether this host allows what it asks for.
static void try_wrapper(struct walk *walk, const char *path, const struct wrapper *wrapper)
{
    struct arena *arena = walk->arena;
    strings own = strings_range(walk->words, 0, wrapper->length);
    const char *spelled = strings_join(arena, own, " ");
    if (!walk->subject->agent) {
        gaps_add(arena, &walk->facts->gaps, text_format(arena, "whether `%s` is allowed", spelled),
                 "it was not tried");
        return;
    }
    strings words = vec_clone(arena, own);
    words.items[0] = path;
    vec_append(arena, &words, STRINGS(walk->subject->agent, "agent"));
    struct child child =
        children_run(arena, words, walk->request.environment,
                     files_absolute(arena, walk->request.files, ""), walk->subject->deadline);
    if (child.has_ended && child.status == 0)
        return;
    strings said = text_words(arena, child.output[1].items, "\n");
    vec_add(arena, &walk->facts->faults, FAULT_WRAPPER_REFUSES, spelled, .path = path,
            .detail = said.count ? said.items[0] : "it fails without a message");
}

static void pass_wrapper(struct walk *walk, const char *path, const struct wrapper *wrapper)
{
    struct arena *arena = walk->arena;
    struct load_request *request = &walk->request;
    if (wrapper->can_refuse && path)
        try_wrapper(walk, path, wrapper);
    if (wrapper->directory && !files_is_directory(request->files, wrapper->directory))
        vec_add(arena, &walk->facts->faults, FAULT_WRAPPER_REFUSES,
                text_format(arena, "env -C %s", wrapper->directory), .path = path,
                .detail = "there is no such directory");
    if (wrapper->directory)
        request->files = files_in_directory(arena, request->files, wrapper->directory);
    request->environment = wrapper_apply(arena, wrapper, request->environment);
    request->interpreter = wrapper->is_loader ? path : NULL;
    walk->words = strings_range(walk->words, wrapper->length, walk->words.count);
    walk->is_interpreter = false;
}

static bool enter_script(struct walk *walk, const char *path, strings interpreter)
{
    struct arena *arena = walk->arena;
    if (++walk->scripts > MOST_NESTED_SCRIPTS) {
        vec_add(arena, &walk->facts->faults, FAULT_PROGRAM_INVALID, path, .path = path,
                .detail = "its #! lines lead through too many other scripts");
        return false;
    }
    if (strings_contain(walk->unix_lines, path))
        vec_last(interpreter) = text_trim(arena, vec_last(interpreter));
    vec_push(arena, &interpreter, path);
    vec_append(arena, &interpreter, strings_range(walk->words, 1, walk->words.count));
    walk->words = interpreter;
    walk->script = path;
    if (!walk->first_script)
        walk->first_script = path;
    walk->is_interpreter = true;
    return true;
}

static void note_interpreter_gap(struct walk *walk, const char *name)
{
    struct arena *arena = walk->arena;
    if (walk->first_script)
        gaps_add(arena, &walk->facts->gaps,
                 text_format(arena, "what the script %s starts", walk->first_script),
                 walk->subject->file ? "only its interpreter was checked"
                                     : "only its interpreter was checked; if it is a wrapper, mark "
                                       "the application with --app");
    else if (walk->words.count > 1 &&
             text_among(name, "sh bash dash zsh ksh csh tcsh perl ruby julia node"))
        gaps_add(arena, &walk->facts->gaps,
                 text_format(arena, "what %s goes on to load or start", name),
                 "only the interpreter itself was checked");
}

// With no wrapper or script in between.
static bool is_rank_of_open_mpi(const struct walk *walk)
{
    const struct subject *subject = walk->subject;
    return !subject->is_typed_in_shell && !walk->script &&
           walk->words.count == subject->command.words.count &&
           environment_get(subject->environment, "OMPI_COMM_WORLD_RANK");
}

// Follows the program that finally runs, into what it loads once it has started.
static void finish(struct walk *walk, struct process *process, const char *path)
{
    const char *name = path_name(path);
    strings words = vec_clone(walk->arena, walk->words);
    words.items[0] = path;
    bool goes_on = process_is_running(process) && words.count > 1;
    if (walk->subject->follow && process_is_running(process))
        walk->subject->follow(walk->subject->follow_context, process);
    else if (goes_on &&
             text_matches(name,
                          "python python3 python3.[0-9] python3.[0-9][0-9] python3.[0-9][0-9]t"))
        python_follow_command(process, words, walk->facts);
    else if (goes_on && text_equal(name, "java"))
        java_follow_command(process, words, is_rank_of_open_mpi(walk), walk->facts);
    else
        note_interpreter_gap(walk, name);
    loaded_list listed = vec_clone(walk->arena, process->objects);
    cuda_inspect(process, NULL, walk->subject->driver);
    process_record(process, listed, walk->facts);
}

// Returns whether there is another program to follow.
static bool step(struct walk *walk)
{
    struct arena *arena = walk->arena;
    struct loading *facts = walk->facts;
    struct wrapper wrapper;
    wrapper_read(arena, &walk->words, 0, &wrapper);
    const char *path = find_program(walk);
    if (!wrapper.length && !walk->script && !walk->subject->file)
        facts->target = walk->words.items[0];
    bool is_shell_keyword = walk->is_first && wrapper.length && walk->subject->is_typed_in_shell &&
                            text_equal(walk->words.items[0], "time");
    if (!path && !is_shell_keyword) {
        add_not_on_path(walk);
        return false;
    }
    size_t known = facts->faults.count;
    struct exec_result result = {0};
    const struct exec_manner manner = {
        .has_shell_fallback =
            !walk->is_interpreter && (!walk->is_first || walk->subject->has_shell_fallback),
        .needs_permission = !walk->request.interpreter && !(walk->is_first && walk->subject->file),
    };
    if (path && !wrapper.is_loader)
        result = exec_start(arena, walk->request, path, manner, facts);
    walk->is_first = false;
    if (facts->faults.count > known) {
        attribute_to_script(walk, &vec_last(facts->faults));
        return false;
    }
    if (result.process && (!wrapper.length || faults_count_fatal(result.process->faults))) {
        finish(walk, result.process, path);
        return false;
    }
    if (!wrapper.length)
        return result.interpreter.count && enter_script(walk, path, result.interpreter);
    pass_wrapper(walk, path, &wrapper);
    if (wrapper.is_glibc_loader && !strchr(walk->words.items[0], '/')) {
        gaps_add(
            arena, &facts->gaps, walk->words.items[0],
            "ld.so seeks a name without a slash among the libraries, not on PATH; give its path");
        facts->is_unjudged = true;
        return false;
    }
    return facts->faults.count == known;
}

static void record_variables(struct arena *arena, strings environment, struct loading *facts)
{
    static const char *const names[] = {"PATH", "LD_LIBRARY_PATH", "LD_PRELOAD",
                                        "CUDA_VISIBLE_DEVICES"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = environment_get(environment, names[i]);
        if (value)
            strings_addf(arena, &facts->variables, "%s=%s", names[i], value);
    }
}

void subject_excuse_unpacking(struct arena *arena, const struct files *files, struct loading *facts)
{
    const char *trouble = files_unpacking_trouble(files);
    if (!trouble)
        return;
    gaps_add(arena, &facts->gaps, facts->target, trouble);
    facts->faults.count = 0;
    facts->is_unjudged = true;
}

static struct loading *inspect(struct arena *arena, const struct subject *subject,
                               strings unix_lines)
{
    struct loading *facts = arena_alloc(arena, sizeof *facts);
    struct walk walk = {arena,
                        subject,
                        facts,
                        {subject->store, subject->files, subject->environment, NULL,
                         subject->lists_hidden, !subject->file},
                        subject->command.words,
                        unix_lines,
                        .is_first = true};
    vec_each (assignment, subject->command.assignments)
        walk.request.environment = environment_assign(arena, walk.request.environment, *assignment);
    if (subject->file)
        vec_push(arena, &walk.words, subject->file);
    facts->target = subject->file ? subject->name : walk.words.items[0];

    const struct elf_file *file =
        subject->file ? store_image(subject->store, subject->files, subject->file)->elf : NULL;
    if (subject->members.count || (file && file->role != ELF_NOT_ELF))
        plug_in_inspect(arena, subject, walk.request, facts);
    else
        while (step(&walk))
            continue;
    subject_excuse_unpacking(arena, subject->files, facts);
    if (!subject->file || facts->faults.count)
        record_variables(arena, walk.request.environment, facts);
    return facts;
}

struct loading *subject_inspect(struct arena *arena, const struct subject *subject)
{
    return inspect(arena, subject, (strings){0});
}

struct patient {
    const struct subject *subject;
    strings variables; // as the application first saw them
};

static struct loading *retry(struct arena *arena, const void *context, edits list)
{
    const struct patient *patient = context;
    struct subject subject = *patient->subject;
    strings unix_lines = {0};
    subject.lists_hidden = true;
    vec_each (edit, list) {
        if (edit_sets_variable(*edit)) {
            const char *value = variable_after_edits(
                arena, edit->name, environment_get(patient->variables, edit->name), list);
            subject.command = command_with_variable(arena, subject.command, edit->name, value);
        } else if (edit->kind == EDIT_EXECUTABLE) {
            subject.files = files_with_executable(arena, subject.files, edit->name);
        } else if (edit->kind == EDIT_LINK) {
            subject.files = files_with_link(arena, subject.files, edit->name, edit->value);
        } else if (edit->kind == EDIT_REMOVE) {
            subject.files = files_without(arena, subject.files, edit->name);
        } else if (edit->kind == EDIT_UNIX_LINES) {
            vec_push(arena, &unix_lines, edit->name);
        } else {
            if (subject.file)
                vec_push(arena, &subject.command.words, subject.file);
            subject.file = NULL;
            subject.command = command_with_edit(arena, subject.command, *edit);
        }
    }
    return inspect(arena, &subject, unix_lines);
}

struct loading *subject_diagnose(struct arena *arena, const struct subject *subject,
                                 struct mender *mender)
{
    struct loading *facts = subject_inspect(arena, subject);
    const struct patient patient = {subject, facts->variables};
    mender_treat(arena, mender, (struct retrial){retry, &patient, &elf_cures}, facts);
    plug_in_reconsider(arena, facts);
    return facts;
}
