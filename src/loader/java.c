#include "base/path.h"
#include "loader/java_search.h"
#include "system/glob.h"

static const char *find_jvm(struct arena *arena, const struct files *files, const char *home)
{
    strings patterns = text_words(
        arena,
        "lib/server/libjvm.so lib/*/server/libjvm.so jre/lib/*/server/libjvm.so lib/*/libjvm.so",
        " ");
    vec_each (pattern, patterns) {
        strings paths = glob_below(arena, files, home, *pattern);
        if (paths.count)
            return paths.items[0];
    }
    return NULL;
}

const char *java_runtime_folder(struct arena *arena, const struct files *files, const char *path)
{
    struct file_info info;
    for (int level = 0; level < 2; level++) {
        path = path_directory(arena, path);
        if (!files_stat(files, path_join(arena, path, "libjava.so"), &info))
            return path;
    }
    return NULL;
}

struct loaded *java_boot(struct process *process)
{
    struct arena *arena = process->arena;
    const char *path =
        find_jvm(arena, process->request.files, path_directory(arena, process->program->origin));
    if (!path)
        return NULL;
    const struct fault occasion = {.occasion = "starting the JVM"};
    struct opening jvm =
        process_open(process, (struct open_request){path, .is_global = true, .binds_now = true});
    process_keep(process, jvm, occasion);
    const char *folder = java_runtime_folder(arena, process->request.files, path);
    if (jvm.succeeds && folder)
        process_keep(
            process,
            process_open(process,
                         (struct open_request){path_join(arena, folder, "libjava.so"), jvm.object}),
            occasion);
    return jvm.succeeds ? jvm.object : NULL;
}

// An agent's library is loaded before any class, and may hold native methods too.
static void load_agent(struct java_run *run, const char *option)
{
    const char *name = text_after(option, "-agentlib:");
    // The JVM's own folder is in the program's run path.
    struct opening opening = java_open(
        &run->java, name ? text_format(run->arena, "lib%s.so", name) : strchr(option, ':') + 1,
        false);
    java_keep(&run->java, opening, WEIGHT_FATAL, option);
}

// "org/example/" for org/example/tool/Main.
static size_t owner_length(const char *class_name)
{
    size_t length = 0;
    for (int level = 0; level < 2 && strchr(class_name + length, '/'); level++)
        length += strcspn(class_name + length, "/") + 1;
    return length;
}

// Other people's jars are full of natives that few runs use. The program's own, and JCuda's, are
// there to be loaded, unless they are for another system.
static bool is_intended(const struct java_run *run, const struct java_load *load)
{
    const char *main_class = run->command.main_class;
    size_t length = owner_length(main_class);
    bool is_own = length == owner_length(load->class_name) &&
                  strncmp(main_class, load->class_name, length) == 0;
    return !load->is_a_choice && (is_own || load->kind == JAVA_LOAD_JCUDA) &&
           !text_matches(load->class_name, "*[Ww]indows* *[Ww]in32* *Mac* *[Dd]arwin* *OSX*");
}

static enum weight weigh(struct opening opening, enum java_certainty certainty, bool is_intended)
{
    bool is_absent = opening.faults.count && opening.faults.items[0].is_opened &&
                     opening.faults.items[0].kind == FAULT_LIBRARY_MISSING;
    if (certainty == JAVA_SURE)
        return WEIGHT_FATAL;
    bool is_harmless = certainty == JAVA_GUARDED ? !opening.succeeds : is_absent && !is_intended;
    return is_harmless ? WEIGHT_REMARK : WEIGHT_RISK;
}

static const char *place_in(struct arena *arena, const char *class_name)
{
    return text_format(arena, " in %s", java_dotted(arena, class_name));
}

// Loaders try one name or place after another, so a miss before a hit is no news.
static void forget_misses(struct process *process, const char *name, const char *place)
{
    for (size_t i = process->faults.count; i--;) {
        const struct fault *fault = &process->faults.items[i];
        if (fault->weight == WEIGHT_REMARK && fault->is_opened &&
            (text_equal(fault->name, name) ||
             (fault->occasion && text_ends(fault->occasion, place))))
            vec_remove(&process->faults, i, 1);
    }
}

static void follow_loads(struct java_run *run, bool is_under_open_mpi)
{
    struct arena *arena = run->arena;
    strings successes = {0};
    vec_each (load, run->reach.loads) {
        if (load->kind == JAVA_LOAD_JAVACPP ||
            (is_under_open_mpi && text_equal(load->name, "mpi_java")))
            continue;
        const char *place = place_in(arena, load->class_name);
        struct opening opening = java_open_load(run, load);
        java_keep(&run->java, opening, weigh(opening, load->certainty, is_intended(run, load)),
                  text_format(arena, "%s(\"%s\")%s",
                              load->kind == JAVA_LOAD_PATH ? "System.load" : "loadLibrary",
                              load->name, place));
        if (opening.succeeds)
            vec_push(arena, &successes, place);
    }
    vec_each (place, successes)
        forget_misses(run->java.process, NULL, *place);
}

static void discover(struct java_run *run, struct java_native native)
{
    struct opening opening;
    if (!java_discover(run, native, &opening))
        return;
    if (opening.object)
        forget_misses(run->java.process, path_name(opening.object->name),
                      place_in(run->arena, native.class->name));
    java_keep(&run->java, opening, weigh(opening, native.certainty, false),
              text_format(run->arena, "the first use of %s",
                          java_dotted(run->arena, native.class->name)));
}

// A load whose failure seemed survivable is not, if its methods are called all the same. Where
// other loads have computed names, one of those might still supply them.
static void blame_failed_loads(struct java_run *run, struct java_native native)
{
    struct process *process = run->java.process;
    const char *place = place_in(run->arena, native.class->name);
    const char *remark =
        text_format(run->arena, "the program goes on to call %s.%s, a native method",
                    java_dotted(run->arena, native.class->name), native.method->name);
    enum weight weight = run->reach.computes_names ? WEIGHT_RISK : WEIGHT_FATAL;
    // The class's own loads are the suspects, if it has any.
    bool has_own = false;
    vec_each (fault, process->faults)
        has_own |= fault->occasion && text_ends(fault->occasion, place);
    vec_each (fault, process->faults) {
        if (fault->weight > weight && fault->occasion &&
            (!has_own || text_ends(fault->occasion, place))) {
            fault->weight = weight;
            vec_push(run->arena, &fault->remarks, remark);
        }
    }
}

static void bind_native(struct java_run *run, struct java_native native, struct map *discovered)
{
    struct java *java = &run->java;
    const char *name = native.class->name;
    bool computes_names = run->reach.computes_names;
    const struct loaded *library = java_library_for(java, native.class);
    if (!library && computes_names && !faults_count_fatal(java->process->faults) &&
        map_mark(run->arena, discovered, name)) {
        discover(run, native);
        library = java_library_for(java, native.class);
    }
    if (!library && !computes_names && !java->has_failed_load && java->libraries.count)
        library = vec_last(java->libraries);
    if (library)
        java_check_method(java, library, native);
    if (library || faults_count_fatal(java->process->faults) || java_supplies(java, native))
        return;
    // A library in a jar that registers its own methods has no symbols to be known by.
    if (java->has_failed_load && native.certainty == JAVA_SURE && !java->bundled.count)
        blame_failed_loads(run, native);
    if (!faults_count_fatal(java->process->faults))
        gaps_add(run->arena, &java->process->gaps,
                 text_format(run->arena, "the native methods of %s", java_dotted(run->arena, name)),
                 "the library that has them was not identified");
}

static void bind_natives(struct java_run *run)
{
    struct map discovered = {0};
    vec_each (native, run->reach.natives)
        if (!text_starts(native->class->name, "org/bytedeco/javacpp/")) // its own are optional
            bind_native(run, *native, &discovered);
    vec_each (native, run->reach.uncalled) {
        const struct loaded *library = java_library_for(&run->java, native->class);
        if (library && !faults_count_fatal(run->java.process->faults))
            java_check_method(&run->java, library, *native);
    }
}

// Methods that a stale copy lacks are its symptoms.
static void fold_into_stale_copies(struct process *process)
{
    for (size_t i = process->faults.count; i--;) {
        const struct fault symptom = process->faults.items[i];
        vec_each (fault, process->faults) {
            if (symptom.kind != FAULT_METHOD_MISSING || fault->kind != FAULT_STALE_COPY ||
                !text_equal(fault->path, symptom.path))
                continue;
            fault->weight = symptom.weight < fault->weight ? symptom.weight : fault->weight;
            strings_addf(process->arena, &fault->remarks, "it lacks the native method %s",
                         symptom.symbols.items[0].spelled);
            vec_remove(&process->faults, i, 1);
            break;
        }
    }
}

void java_follow_command(struct process *process, strings words, bool is_under_open_mpi,
                         struct loading *facts)
{
    struct arena *arena = process->arena;
    struct java_run run = {{process, arena, java_boot(process)}, arena, &process->request};
    if (!run.java.jvm) {
        gaps_add(arena, &process->gaps, "what Java goes on to load",
                 "no working JVM was found beside it");
        return;
    }
    run.command = java_command_read(process, words, is_under_open_mpi);
    vec_each (agent, run.command.agents)
        load_agent(&run, *agent);
    if (!run.command.main_class || faults_count_fatal(process->faults))
        return;
    vec_each (root, run.command.roots) {
        const char *file = text_slice(arena, *root, strcspn(*root, "!"));
        strings_add_new(arena, &facts->own_folders,
                        strchr(*root, '!') ? path_directory(arena, file) : file);
    }
    vec_append(arena, &facts->own_folders, text_words(arena, run.command.library_path, ":"));
    run.reach = java_reach_from(process, run.command.roots, run.command.main_class);
    follow_loads(&run, is_under_open_mpi);
    bind_natives(&run);
    fold_into_stale_copies(process);
    vec_each (fault, process->faults)
        if (fault->is_opened && run.command.library_path)
            fault->search_option =
                text_format(arena, "-Djava.library.path=%s", run.command.library_path);
    java_reach_note_limits(process, &run.reach, run.command.main_class);
}
