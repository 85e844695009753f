// What a Java method's code does, as far as loading native code is concerned.
#include "formats/class_pool.h"

enum {
    OP_LDC = 0x12,
    OP_LDC_W = 0x13,
    OP_FIRST_BRANCH = 0x99,
    OP_LAST_BRANCH = 0xa8,
    OP_TABLESWITCH = 0xaa,
    OP_LOOKUPSWITCH = 0xab,
    OP_FIRST_RETURN = 0xac,
    OP_LAST_RETURN = 0xb1,
    OP_GETSTATIC = 0xb2,
    OP_PUTSTATIC = 0xb3,
    OP_FIRST_INVOKE = 0xb6,
    OP_LAST_INVOKE = 0xb9,
    OP_INVOKEDYNAMIC = 0xba,
    OP_NEW = 0xbb,
    OP_ATHROW = 0xbf,
    OP_WIDE = 0xc4,
    OP_IFNULL = 0xc6,
    OP_IFNONNULL = 0xc7,
    OP_IINC = 0x84,
};

struct walk {
    const struct java_class *class;
    struct bytes code, handlers;
};

static size_t length_at(struct bytes code, size_t at)
{
    static const uint8_t operand_bytes[256] = {
        [0x10] = 1,          [0x11] = 2,          [0x12] = 1,          [0x13 ... 0x14] = 2,
        [0x15 ... 0x19] = 1, [0x36 ... 0x3a] = 1, [0x84] = 2,          [0x99 ... 0xa8] = 2,
        [0xa9] = 1,          [0xb2 ... 0xb8] = 2, [0xb9 ... 0xba] = 4, [0xbb] = 2,
        [0xbc] = 1,          [0xbd] = 2,          [0xc0 ... 0xc1] = 2, [0xc5] = 3,
        [0xc6 ... 0xc7] = 2, [0xc8 ... 0xc9] = 4};
    size_t table = (at + 4) / 4 * 4;
    switch (code.data[at]) {
    case OP_WIDE:
        return big_endian(code, at + 1, 1) == OP_IINC ? 6 : 4;
    case OP_TABLESWITCH:
        return table - at + 16 +
               (size_t)4 * (big_endian(code, table + 8, 4) - big_endian(code, table + 4, 4));
    case OP_LOOKUPSWITCH:
        return table - at + 8 + (size_t)8 * big_endian(code, table + 4, 4);
    default:
        return 1 + (size_t)operand_bytes[code.data[at]];
    }
}

static bool is_invoke(int operation)
{
    return operation >= OP_FIRST_INVOKE && operation <= OP_LAST_INVOKE;
}

static bool holds_instruction(struct bytes code, size_t at, int operation, size_t operand)
{
    for (; at < code.size; at += length_at(code, at))
        if (code.data[at] == operation && big_endian(code, at + 1, 2) == operand)
            return true;
    return false;
}

// `if (!loaded) { ...; loaded = true; }` always runs the first time.
static bool is_once_guard(struct bytes code, size_t previous, size_t at)
{
    return previous < at && code.data[previous] == OP_GETSTATIC &&
           holds_instruction(code, at, OP_PUTSTATIC, big_endian(code, previous + 1, 2));
}

// How far forward the instruction may jump, or 0.
static size_t jump_target(struct bytes code, size_t previous, size_t at)
{
    int operation = code.data[at];
    int64_t distance = 0;
    if (operation == OP_TABLESWITCH || operation == OP_LOOKUPSWITCH)
        distance = (int32_t)big_endian(code, (at + 4) / 4 * 4, 4);
    else if ((operation >= OP_FIRST_BRANCH && operation <= OP_LAST_BRANCH) ||
             operation == OP_IFNULL || operation == OP_IFNONNULL)
        distance = is_once_guard(code, previous, at) ? 0 : (int16_t)big_endian(code, at + 1, 2);
    return distance > 0 ? at + (size_t)distance : 0;
}

enum ending { ENDS_NOT, ENDS_BY_RETURN, ENDS_BY_THROW, ENDS_BY_EXIT };

// How the code from `at` ends, if it does so before any branch and before `limit`.
static enum ending ending_of(const struct walk *walk, size_t at, size_t limit)
{
    for (; at < walk->code.size && at < limit && !jump_target(walk->code, at, at);
         at += length_at(walk->code, at)) {
        int operation = walk->code.data[at];
        struct java_constant member = constant_at(walk->class, big_endian(walk->code, at + 1, 2));
        if (operation == OP_ATHROW)
            return ENDS_BY_THROW;
        if (is_invoke(operation) && text_equal(name_at(walk->class, member.second), "exit"))
            return ENDS_BY_EXIT;
        if (operation >= OP_FIRST_RETURN && operation <= OP_LAST_RETURN)
            return ENDS_BY_RETURN;
    }
    return ENDS_NOT;
}

// After `if (!isAvailable()) return;` nothing is sure. A test of the arguments is not of that kind.
static bool may_leave_early(const struct walk *walk, size_t previous, size_t at, size_t target)
{
    int tested = walk->code.data[previous];
    return (tested == OP_GETSTATIC || is_invoke(tested)) &&
           ending_of(walk, at + length_at(walk->code, at), target) == ENDS_BY_RETURN;
}

// Marks each offset that a forgiving handler covers: one that does not at once throw or exit.
static uint8_t *mark_handlers(struct arena *arena, const struct walk *walk)
{
    uint8_t *marks = arena_alloc(arena, walk->code.size + 1);
    for (size_t at = 0; at < walk->handlers.size; at += 8) {
        size_t first = big_endian(walk->handlers, at, 2),
               end = big_endian(walk->handlers, at + 2, 2);
        const char *caught = name_at(walk->class, big_endian(walk->handlers, at + 6, 2));
        if (first < end && end <= walk->code.size &&
            text_among(caught,
                       "java/lang/UnsatisfiedLinkError java/lang/LinkageError java/lang/Error "
                       "java/lang/Throwable java/lang/ExceptionInInitializerError") &&
            ending_of(walk, big_endian(walk->handlers, at + 4, 2), SIZE_MAX) <= ENDS_BY_RETURN)
            memset(marks + first, 1, end - first);
    }
    return marks;
}

static bool starts_handler(const struct walk *walk, size_t offset)
{
    for (size_t at = 0; at < walk->handlers.size; at += 8)
        if (big_endian(walk->handlers, at + 4, 2) == offset)
            return true;
    return false;
}

static struct java_step call_of(const struct java_class *class, struct java_constant member)
{
    struct java_constant signature = constant_at(class, member.second);
    return (struct java_step){JAVA_CALL, name_at(class, member.first),
                              text_at(class, signature.first), text_at(class, signature.second)};
}

// A lambda or a method reference, which may be called later; or the recipe for joining strings.
static bool read_dynamic(const struct java_class *class, size_t bootstrap, struct java_step *step)
{
    struct bytes arguments = bootstrap < class->bootstraps.count
                                 ? class->bootstraps.items[bootstrap]
                                 : (struct bytes){0};
    size_t first = big_endian(arguments, 0, 2);
    struct java_constant second = constant_at(class, big_endian(arguments, 2, 2));
    if (second.tag == TAG_METHOD_HANDLE) {
        *step = call_of(class, constant_at(class, second.first));
        step->is_conditional = true;
        return true;
    }
    *step = (struct java_step){JAVA_TEXT, "", name_at(class, first)};
    return constant_at(class, first).tag == TAG_STRING;
}

static bool read_step(const struct walk *walk, size_t at, struct java_step *step)
{
    const struct java_class *class = walk->class;
    int operation = walk->code.data[at];
    size_t index = big_endian(walk->code, at + 1, operation == OP_LDC ? 1 : 2);
    struct java_constant constant = constant_at(class, index);
    if ((operation == OP_LDC || operation == OP_LDC_W) && constant.tag == TAG_STRING)
        *step = (struct java_step){JAVA_TEXT, "", name_at(class, index)};
    else if (operation == OP_NEW)
        *step = (struct java_step){JAVA_NEW, name_at(class, index), ""};
    else if (operation == OP_GETSTATIC || operation == OP_PUTSTATIC)
        *step = (struct java_step){JAVA_TOUCH, name_at(class, constant.first), ""};
    else if (is_invoke(operation))
        *step = call_of(class, constant);
    else
        return operation == OP_INVOKEDYNAMIC && read_dynamic(class, constant.first, step);
    return true;
}

java_steps class_file_steps(struct arena *arena, const struct java_class *class,
                            const struct java_method *method)
{
    enum { LONGEST_CODE = 65535, MOST_HANDLERS = 256 };
    struct walk walk = {class, bytes_slice(method->code, 8, big_endian(method->code, 4, 4))};
    size_t table = 8 + walk.code.size;
    size_t handlers = big_endian(method->code, table, 2);
    walk.handlers = bytes_slice(method->code, table + 2,
                                8 * (handlers < MOST_HANDLERS ? handlers : MOST_HANDLERS));
    java_steps steps = {0};
    if (walk.code.size > LONGEST_CODE)
        return steps;
    const uint8_t *guarded = mark_handlers(arena, &walk);
    const char *pushed = NULL;
    size_t skipped_until = 0;
    for (size_t at = 0, previous = 0; at < walk.code.size;
         previous = at, at += length_at(walk.code, at)) {
        // Only an exception leads to a handler that nothing jumps over.
        if (at >= skipped_until && starts_handler(&walk, at))
            skipped_until = walk.code.size;
        struct java_step step = {0};
        bool is_step = read_step(&walk, at, &step);
        step.argument = pushed;
        step.is_conditional |= at < skipped_until;
        step.is_guarded = guarded[at];
        if (is_step)
            vec_push(arena, &steps, step);
        pushed = is_step && step.kind == JAVA_TEXT && !strchr(step.name, '\1') ? step.name : NULL;
        size_t target = jump_target(walk.code, previous, at);
        if (target && may_leave_early(&walk, previous, at, target))
            target = walk.code.size;
        if (target > skipped_until)
            skipped_until = target;
    }
    return steps;
}
