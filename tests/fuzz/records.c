#include "records.h"

#include <jansson.h>
#include <stdlib.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

// One field of one object.
struct spot {
    json_t *object;
    const struct field *field;
};
typedef VEC(struct spot) spots;

static size_t pick(size_t count)
{
    return (size_t)random() % count;
}

#define ONE_OF(array) (array)[pick(COUNT_OF(array))]

static json_t *any_text(const json_t *old)
{
    static const char *const texts[] = {"",
                                        "n1",
                                        "n2",
                                        "0",
                                        "ff",
                                        "0-3,7",
                                        "/lib/libmpi.so.40",
                                        "./app",
                                        "libcuda.so.1",
                                        "10.0.0.0/16",
                                        "MPI_Send",
                                        "A=1",
                                        "%s\033[1m",
                                        "</script><b a='\""};
    char text[256];
    if (!json_is_string(old) || pick(2))
        return json_string(ONE_OF(texts));
    size_t size = strnlen(json_string_value(old), sizeof text);
    memcpy(text, json_string_value(old), size);
    size = LLVMFuzzerMutate((uint8_t *)text, size, sizeof text);
    return json_stringn(text, strnlen(text, size)); // NULL unless it is UTF-8
}

static json_t *any_number(const json_t *old)
{
    static const int64_t edges[] = {-1, -2, 64, 1000, 1 << 20, INT32_MAX, INT64_MAX, INT64_MIN};
    int64_t number = json_integer_value(old);
    if (pick(4))
        return json_integer(pick(3) ? (int64_t)pick(pick(2) ? 4 : 40) : ONE_OF(edges));
    LLVMFuzzerMutate((uint8_t *)&number, sizeof number, sizeof number);
    return json_integer(number);
}

static json_t *any_real(void)
{
    static const double edges[] = {0, -1, 1e-300, 1e-6, 0.5, 1, 100, 1e12, 1e308, -1e308};
    return json_real(pick(2) ? ONE_OF(edges) : (double)pick(200) / 20);
}

static json_t *any_value(const struct field *field, json_t *old);

static json_t *any_record(const struct record_type *type)
{
    json_t *object = json_object();
    for (const struct field *field = type->fields; field->name; field++)
        if (field->always || !pick(field->record ? 6 : 2))
            json_object_set_new(object, field->name, any_value(field, NULL));
    return object;
}

static json_t *any_list(const struct field *field, json_t *old)
{
    json_t *list = json_is_array(old) ? json_copy(old) : json_array();
    size_t count = json_array_size(list), at = pick(count + !count);
    json_t *item = json_array_get(list, at);
    if (count && !pick(3))
        json_array_remove(list, at);
    else
        json_array_insert_new(list, pick(count + 1),
                              item && pick(2)              ? json_deep_copy(item)
                              : field->type == FIELD_TEXTS ? any_text(item)
                              : field->record              ? any_record(field->record)
                                                           : any_number(item));
    return list;
}

static json_t *any_value(const struct field *field, json_t *old)
{
    size_t choices = 0;
    switch (field->type) {
    case FIELD_TEXT:
        return any_text(old);
    case FIELD_NUMBER:
        return any_number(old);
    case FIELD_REAL:
        return any_real();
    case FIELD_FLAG:
        return json_boolean(!json_is_true(old));
    case FIELD_CHOICE:
        while (field->choices[choices])
            choices++;
        return json_string(field->choices[pick(choices)]);
    case FIELD_RECORD:
        return any_record(field->record);
    default:
        return any_list(field, old);
    }
}

static void list_spots(struct arena *arena, const struct record_type *type, json_t *object,
                       spots *list)
{
    for (const struct field *field = type->fields; json_is_object(object) && field->name; field++) {
        json_t *value = json_object_get(object, field->name);
        vec_add(arena, list, object, field);
        if (field->type == FIELD_RECORD)
            list_spots(arena, field->record, value, list);
        for (size_t i = 0; field->type == FIELD_RECORDS && i < json_array_size(value); i++)
            list_spots(arena, field->record, json_array_get(value, i), list);
    }
}

static void change(spots list)
{
    const struct spot spot = list.items[pick(list.count)];
    const char *name = spot.field->name;
    json_t *old = json_object_get(spot.object, name);
    if (old && !pick(6)) {
        json_object_del(spot.object, name);
        return;
    }
    // Rules join records by equal values, and heed what many ranks have in common.
    json_t *value = any_value(spot.field, old);
    const bool spreads = !spot.field->record && spot.field->type < FIELD_TEXTS && !pick(5);
    vec_each (other, list)
        if (spreads && other->field == spot.field)
            json_object_set(other->object, name, value);
    json_object_set_new(spot.object, name, value);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    srandom(seed);
    json_t *root = pick(50) ? json_loadb((char *)data, size, 0, NULL) : NULL;
    if (!json_is_object(root)) {
        json_decref(root);
        return LLVMFuzzerMutate(data, size, room);
    }
    struct arena *arena = arena_create();
    spots list = {0};
    list_spots(arena, fuzzed_record(), root, &list);
    change(list);
    char *text = json_dumps(root, JSON_COMPACT);
    if (strlen(text) <= room)
        memcpy(data, text, size = strlen(text));
    free(text);
    json_decref(root);
    arena_destroy(arena);
    return size;
}
