#include "formats/class_pool.h"

#include <ctype.h>

struct cursor {
    struct bytes rest;
    bool is_overrun;
};

static struct bytes take(struct cursor *cursor, size_t size)
{
    struct bytes taken = bytes_slice(cursor->rest, 0, size);
    cursor->is_overrun |= taken.size != size;
    cursor->rest = bytes_from(cursor->rest, size);
    return taken;
}

static uint32_t take_number(struct cursor *cursor, size_t width)
{
    return big_endian(take(cursor, width), 0, width);
}

static bool read_constants(struct arena *arena, struct cursor *cursor, struct java_class *class)
{
    static const uint8_t sizes[] = {
        [3] = 4,  [4] = 4,  [5] = 8,  [6] = 8,  [7] = 2,  [8] = 2,  [9] = 4,  [10] = 4,
        [11] = 4, [12] = 4, [15] = 3, [16] = 2, [17] = 4, [18] = 4, [19] = 2, [20] = 2};
    size_t count = take_number(cursor, 2);
    vec_reserve(arena, &class->constants, (count < cursor->rest.size ? count : 0) + 1);
    vec_add(arena, &class->constants, 0);
    while (class->constants.count < count && !cursor->is_overrun) {
        uint8_t tag = (uint8_t)take_number(cursor, 1);
        if (tag != TAG_UTF8 && (tag >= COUNT_OF(sizes) || !sizes[tag]))
            return false;
        struct bytes body = take(cursor, tag == TAG_UTF8 ? take_number(cursor, 2) : sizes[tag]);
        if (tag == TAG_METHOD_HANDLE) // its kind comes before the member that it stands for
            body = bytes_from(body, 1);
        vec_add(arena, &class->constants, tag, (uint16_t)big_endian(body, 0, 2),
                (uint16_t)big_endian(body, 2, 2),
                tag == TAG_UTF8 ? text_of_bytes(arena, body) : NULL);
        if (body.size == 8 && tag != TAG_UTF8) // a long or a double fills two places
            vec_add(arena, &class->constants, 0);
    }
    return true;
}

// Reads a list of attributes, and returns the body of the one that is wanted.
static struct bytes take_attribute(struct cursor *cursor, const struct java_class *class,
                                   const char *wanted)
{
    struct bytes found = {0};
    for (uint32_t count = take_number(cursor, 2); count && !cursor->is_overrun; count--) {
        const char *name = text_at(class, take_number(cursor, 2));
        struct bytes body = take(cursor, take_number(cursor, 4));
        if (text_equal(name, wanted))
            found = body;
    }
    return found;
}

// Fields and methods have the same layout.
static struct java_method read_member(struct cursor *cursor, const struct java_class *class)
{
    enum { ACCESS_STATIC = 0x8, ACCESS_NATIVE = 0x100 };
    uint32_t access = take_number(cursor, 2);
    struct java_method method = {.is_native = access & ACCESS_NATIVE,
                                 .is_static = access & ACCESS_STATIC};
    method.name = text_at(class, take_number(cursor, 2));
    method.descriptor = text_at(class, take_number(cursor, 2));
    method.code = take_attribute(cursor, class, "Code");
    return method;
}

static void read_bootstraps(struct arena *arena, struct bytes attribute, struct java_class *class)
{
    struct cursor cursor = {attribute, false};
    for (uint32_t count = take_number(&cursor, 2); count && !cursor.is_overrun; count--) {
        take(&cursor, 2);
        vec_push(arena, &class->bootstraps, take(&cursor, (size_t)2 * take_number(&cursor, 2)));
    }
}

struct java_class *class_file_read(struct arena *arena, struct bytes content)
{
    enum { LARGEST_CLASS = 16 << 20 };
    struct java_class *class = arena_alloc(arena, sizeof *class);
    struct cursor cursor = {content, false};
    if (big_endian(take(&cursor, 8), 0, 4) != 0xcafebabe)
        class->defect = "it is not a class file";
    else if (content.size > LARGEST_CLASS)
        class->defect = "the class file is larger than 16 MiB";
    else if (!read_constants(arena, &cursor, class))
        class->defect = "the class file's constant pool is malformed";
    if (class->defect)
        return class;
    take(&cursor, 2);
    class->name = name_at(class, take_number(&cursor, 2));
    class->super_name = name_at(class, take_number(&cursor, 2));
    take(&cursor, (size_t)2 * take_number(&cursor, 2));
    for (uint32_t fields = take_number(&cursor, 2); fields && !cursor.is_overrun; fields--)
        read_member(&cursor, class);
    for (uint32_t methods = take_number(&cursor, 2); methods && !cursor.is_overrun; methods--)
        vec_push(arena, &class->methods, read_member(&cursor, class));
    read_bootstraps(arena, take_attribute(&cursor, class, "BootstrapMethods"), class);
    if (cursor.is_overrun)
        class->defect = "the class file is cut short";
    return class;
}

// The names are in modified UTF-8, whose sequences are UTF-16 units, as JNI's escapes are.
static void put_mangled(struct arena *arena, text_buffer *symbol, const char *text, size_t length)
{
    const struct bytes bytes = {(const unsigned char *)text, length};
    for (size_t at = 0; at < length;) {
        unsigned unit = bytes.data[at++];
        for (int more = unit >= 0xe0 ? 2 : unit >= 0xc0, step = 0; step < more; step++)
            unit =
                (step ? unit : unit & (0x3fU >> more)) << 6 | (bytes_number(bytes, at++, 1) & 0x3f);
        const char *special = unit < 0x80 && unit ? strchr("/_;[", (int)unit) : NULL;
        if (special)
            text_print(arena, symbol, "%s",
                       unit == '/'   ? "_"
                       : unit == '_' ? "_1"
                       : unit == ';' ? "_2"
                                     : "_3");
        else
            text_print(arena, symbol, unit < 0x80 && isalnum((int)unit) ? "%c" : "_0%04x", unit);
    }
}

const char *jni_prefix(struct arena *arena, const char *class_name)
{
    text_buffer name = {0};
    put_mangled(arena, &name, class_name, strlen(class_name));
    return text_format(arena, "Java_%s_", text_finish(name));
}

const char *jni_symbol(struct arena *arena, const char *class_name,
                       const struct java_method *method, bool is_long)
{
    text_buffer symbol = {0};
    text_print(arena, &symbol, "%s", jni_prefix(arena, class_name));
    put_mangled(arena, &symbol, method->name, strlen(method->name));
    if (is_long && method->descriptor[0] == '(') {
        text_print(arena, &symbol, "__");
        put_mangled(arena, &symbol, method->descriptor + 1, strcspn(method->descriptor + 1, ")"));
    }
    return text_finish(symbol);
}
