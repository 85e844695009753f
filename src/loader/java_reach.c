#include "loader/java_reach.h"

#include "base/path.h"

enum { MOST_CLASSES = 12000, MOST_CLASS_BYTES = 48 << 20, DEEPEST_CALL = 300, MOST_ANCESTORS = 64 };

struct known_class {
    const struct java_class *class; // NULL if it is not on the class path
    bool *is_visited;               // for each method
    bool is_instantiated;
};

struct pending {
    struct known_class *owner;
    const struct java_method *method;
};

struct explorer {
    struct process *process;
    struct arena *arena;
    strings roots;
    struct map classes, roots_by_package;
    VEC(struct known_class *) known;
    size_t class_count, class_bytes;
    VEC(struct pending) queues[JAVA_GUARDED + 1];
    int depth;
    struct java_reach reach;
};

static strings roots_with_package(struct explorer *explorer, const char *package)
{
    struct arena *arena = explorer->arena;
    strings **slot = (strings **)map_slot(arena, &explorer->roots_by_package, package);
    if (*slot)
        return **slot;
    *slot = arena_alloc(arena, sizeof **slot);
    struct arena *scratch = arena_create();
    vec_each (root, explorer->roots)
        if (files_is_directory(explorer->process->request.files,
                               path_join(scratch, *root, package)))
            vec_push(arena, *slot, *root);
    arena_destroy(scratch);
    return **slot;
}

static const struct java_class *read_class(struct explorer *explorer, const char *name)
{
    struct arena *arena = explorer->arena;
    if (explorer->class_count >= MOST_CLASSES || explorer->class_bytes > MOST_CLASS_BYTES) {
        gaps_add(arena, &explorer->process->gaps, "the rest of the Java program",
                 "it reaches more than 12,000 classes, or 48 MiB of them");
        return NULL;
    }
    strings roots = roots_with_package(explorer, path_directory(arena, name));
    vec_each (root, roots) {
        const char *path = text_format(arena, "%s/%s.class", *root, name);
        struct bytes content;
        int error = files_map(arena, explorer->process->request.files, path, &content);
        struct file_info info;
        if (error && files_stat(explorer->process->request.files, path, &info))
            continue;
        explorer->class_count++;
        explorer->class_bytes += content.size;
        const struct java_class *class = class_file_read(arena, content);
        if (!error && !class->defect)
            return class;
        gaps_add(arena, &explorer->process->gaps, path,
                 error ? files_error_text(error) : class->defect);
        explorer->process->is_unjudged |= explorer->class_count == 1;
        break;
    }
    return NULL;
}

static struct known_class *class_named(struct explorer *explorer, const char *name)
{
    struct known_class **slot =
        (struct known_class **)map_slot(explorer->arena, &explorer->classes, name);
    if (!*slot) {
        const struct java_class *class = !*name || name[0] == '[' || text_starts(name, "java/")
                                             ? NULL
                                             : read_class(explorer, name);
        *slot = ARENA_NEW(explorer->arena, struct known_class, class,
                          arena_alloc(explorer->arena, class ? class->methods.count : 0));
        if (class)
            vec_push(explorer->arena, &explorer->known, *slot);
    }
    return *slot;
}

// A NULL descriptor matches any.
static struct pending find_method(struct explorer *explorer, const char *class_name,
                                  const char *name, const char *descriptor)
{
    struct known_class *owner = class_named(explorer, class_name);
    for (int level = 0; owner->class && level < MOST_ANCESTORS; level++) {
        vec_each (method, owner->class->methods)
            if (text_equal(method->name, name) &&
                (!descriptor || text_equal(method->descriptor, descriptor)))
                return (struct pending){owner, method};
        owner = class_named(explorer, owner->class->super_name);
    }
    return (struct pending){0};
}

// The text that a method such as JCudaVersion.get() returns.
static const char *returned_text(struct explorer *explorer, struct java_step call)
{
    for (int hop = 0; hop < 3; hop++) {
        struct pending callee = find_method(explorer, call.class_name, call.name, call.descriptor);
        java_steps steps =
            callee.method ? class_file_steps(explorer->arena, callee.owner->class, callee.method)
                          : (java_steps){0};
        if (steps.count != 1)
            return NULL;
        call = steps.items[0];
        if (call.kind == JAVA_TEXT)
            return call.name;
    }
    return NULL;
}

// JCuda passes "JCudaDriver", or "JCudaDriver-" and its version, to LibUtils.loadLibrary.
static const char *jcuda_name(struct explorer *explorer, java_steps steps,
                              const struct java_step *call)
{
    const char *base = NULL, *version = NULL;
    for (const struct java_step *step = steps.items; step < call; step++) {
        if (step->kind == JAVA_TEXT && text_matches(step->name, "J*- J*-\1"))
            base = text_slice(explorer->arena, step->name, strcspn(step->name, "\1"));
        else if (step->kind == JAVA_CALL &&
                 (strstr(step->name, "Version") || strstr(step->class_name, "Version")))
            version = returned_text(explorer, *step);
    }
    if (call->argument || !base || !version)
        return call->argument;
    return text_format(explorer->arena, "%s%s", base, version);
}

// Returns whether the call is a load that needs no further following.
static bool note_load(struct explorer *explorer, const struct java_class *class, java_steps steps,
                      const struct java_step *call, enum java_certainty certainty)
{
    struct java_load load = {.name = call->argument,
                             .class_name = class->name,
                             .certainty = certainty,
                             .is_a_choice = call->is_conditional};
    if (!text_starts(call->name, "load"))
        return false;
    if (text_among(call->class_name, "java/lang/System java/lang/Runtime")) {
        load.kind = text_equal(call->name, "load") ? JAVA_LOAD_PATH : JAVA_LOAD_NAME;
        explorer->reach.computes_names |= !load.name;
    } else if (text_matches(call->class_name, "jcuda/LibUtils*") &&
               text_equal(call->name, "loadLibrary")) {
        load.kind = JAVA_LOAD_JCUDA;
        load.name = jcuda_name(explorer, steps, call);
    } else if (text_equal(call->class_name, "org/bytedeco/javacpp/Loader")) {
        load.kind = JAVA_LOAD_JAVACPP;
        load.name = class->name;
        explorer->reach.computes_names = true;
    } else {
        return false;
    }
    if (load.name)
        vec_push(explorer->arena, &explorer->reach.loads, load);
    return load.name;
}

static void enqueue(struct explorer *explorer, struct pending item, enum java_certainty certainty)
{
    if (!item.owner->is_visited[item.method - item.owner->class->methods.items])
        vec_push(explorer->arena, &explorer->queues[certainty], item);
}

static void visit(struct explorer *explorer, struct pending item, enum java_certainty certainty);

// NOLINTBEGIN(misc-no-recursion): bounded by DEEPEST_CALL
// What runs as surely as its caller runs at once, so that loads keep their order.
static void enter(struct explorer *explorer, struct pending item, enum java_certainty caller,
                  enum java_certainty certainty)
{
    if (item.method && certainty == caller && explorer->depth < DEEPEST_CALL)
        visit(explorer, item, certainty);
    else if (item.method)
        enqueue(explorer, item, certainty);
}

static void initialise(struct explorer *explorer, const char *class_name,
                       enum java_certainty caller, enum java_certainty certainty)
{
    struct pending chain[MOST_ANCESTORS];
    size_t count = 0;
    while (count < MOST_ANCESTORS &&
           (chain[count] = find_method(explorer, class_name, "<clinit>", NULL)).method)
        class_name = chain[count++].owner->class->super_name;
    while (count--)
        enter(explorer, chain[count], caller, certainty);
}

// Any method of an object may be reached through an interface or a superclass.
static void instantiate(struct explorer *explorer, const char *class_name,
                        enum java_certainty certainty)
{
    struct known_class *owner = class_named(explorer, class_name);
    if (!owner->class || owner->is_instantiated)
        return;
    owner->is_instantiated = true;
    vec_each (method, owner->class->methods)
        if (!method->is_static && !method->is_native && method->name[0] != '<')
            enqueue(explorer, (struct pending){owner, method},
                    certainty > JAVA_CONDITIONAL ? certainty : JAVA_CONDITIONAL);
}

static void note_text(struct explorer *explorer, const char *text, java_steps steps)
{
    if (text_ends(text, ".so") && strlen(text) > strlen(".so"))
        strings_add_new(explorer->arena, &explorer->reach.library_literals, text);
    for (size_t i = 0; text_equal(text, "java.io.tmpdir") && i < steps.count; i++)
        explorer->reach.reuses_unpacked |= text_equal(steps.items[i].name, "exists");
}

static void visit(struct explorer *explorer, struct pending item, enum java_certainty certainty)
{
    const struct java_class *class = item.owner->class;
    bool *is_visited = &item.owner->is_visited[item.method - class->methods.items];
    if (*is_visited)
        return;
    *is_visited = true;
    if (item.method->is_native)
        vec_add(explorer->arena, &explorer->reach.natives, class, item.method, certainty);
    struct arena *scratch = arena_create();
    java_steps steps = class_file_steps(scratch, class, item.method);
    explorer->depth++;
    vec_each (step, steps) {
        enum java_certainty own = step->is_guarded       ? JAVA_GUARDED
                                  : step->is_conditional ? JAVA_CONDITIONAL
                                                         : JAVA_SURE;
        own = own > certainty ? own : certainty;
        if (step->kind == JAVA_TEXT)
            note_text(explorer, step->name, steps);
        if (step->kind == JAVA_TEXT ||
            (step->kind == JAVA_CALL && note_load(explorer, class, steps, step, own)))
            continue;
        if (step->argument && text_equal(step->class_name, "java/lang/Class") &&
            text_equal(step->name, "forName"))
            *step =
                (struct java_step){JAVA_NEW, text_replace(scratch, step->argument, ".", "/"), ""};
        initialise(explorer, step->class_name, certainty, own);
        if (step->kind == JAVA_NEW)
            instantiate(explorer, step->class_name, own);
        else if (step->kind == JAVA_CALL)
            enter(explorer, find_method(explorer, step->class_name, step->name, step->descriptor),
                  certainty, own);
    }
    explorer->depth--;
    arena_destroy(scratch);
}
// NOLINTEND(misc-no-recursion)

struct java_reach java_reach_from(struct process *process, strings roots, const char *main_class)
{
    struct explorer explorer = {process, process->arena, roots};
    struct pending main = find_method(&explorer, main_class, "main", "([Ljava/lang/String;)V");
    if (!main.method)
        main = find_method(&explorer, main_class, "main", "()V");
    explorer.reach.has_main = main.method;
    initialise(&explorer, main_class, JAVA_SURE, JAVA_SURE);
    enter(&explorer, main, JAVA_SURE, JAVA_SURE);
    for (enum java_certainty certainty = JAVA_SURE; certainty <= JAVA_GUARDED; certainty++)
        for (size_t at = 0; at < explorer.queues[certainty].count; at++)
            visit(&explorer, explorer.queues[certainty].items[at], certainty);
    vec_each (known, explorer.known)
        vec_each (method, (*known)->class->methods)
            if (method->is_native && !(*known)->is_visited[method - (*known)->class->methods.items])
                vec_add(explorer.arena, &explorer.reach.uncalled, (*known)->class, method,
                        JAVA_UNREACHED);
    return explorer.reach;
}

void java_reach_note_limits(struct process *process, const struct java_reach *reach,
                            const char *main_class)
{
    struct arena *arena = process->arena;
    process->is_unjudged |= !reach->has_main;
    gaps_add(arena, &process->gaps,
             reach->has_main ? "classes that are reached only by reflection"
                             : text_replace(arena, main_class, "/", "."),
             reach->has_main ? "calls were followed from the main class"
                             : "no such class with a main method was found on the class path");
}
