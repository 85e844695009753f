#include "facts/record.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { REAL_DIGITS = 6 };

typedef VEC(char) any_vec;

struct codec {
    struct arena *arena;
    enum record_style style;
    const char *bad_field;
};

// JSON holds only Unicode, so the exact style carries each byte as the code point of that number.
static const char *bytes_to_code_points(struct arena *arena, const char *text)
{
    char *result = arena_alloc(arena, 2 * strlen(text) + 1), *next = result;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at >= 0x80)
            *next++ = (char)(0xc0 | *at >> 6);
        *next++ = (char)(*at >= 0x80 ? *at & 0xbf : *at);
    }
    return result;
}

static const char *code_points_to_bytes(struct arena *arena, const char *text)
{
    char *result = arena_alloc(arena, strlen(text) + 1), *next = result;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at >= 0x80 && at[1]) {
            *next++ = (char)(at[0] << 6 | (at[1] & 0x3f));
            at++;
        } else {
            *next++ = (char)*at;
        }
    }
    return result;
}

static json_t *write_text(const struct codec *codec, const char *text)
{
    if (!text)
        return json_null();
    return json_string_nocheck(codec->style == RECORD_EXACT
                                   ? bytes_to_code_points(codec->arena, text)
                                   : text_as_utf8(codec->arena, text));
}

static json_t *write_record(const struct codec *codec, const struct record_type *type,
                            const char *record);

static size_t item_size(const struct field *field)
{
    return field->type == FIELD_RECORDS ? field->record->size
           : field->type == FIELD_TEXTS ? sizeof(const char *)
                                        : sizeof(int64_t);
}

static json_t *write_list(const struct codec *codec, const struct field *field, const void *at)
{
    any_vec list;
    memcpy(&list, at, sizeof list);
    json_t *array = json_array();
    for (size_t i = 0; i < list.count; i++) {
        const void *item = list.items + i * item_size(field);
        json_array_append_new(
            array, field->type == FIELD_RECORDS ? write_record(codec, field->record, item)
                   : field->type == FIELD_TEXTS ? write_text(codec, *(const char *const *)item)
                                                : json_integer(*(const int64_t *)item));
    }
    return array;
}

static json_t *write_field(const struct codec *codec, const struct field *field, const void *at)
{
    switch (field->type) {
    case FIELD_TEXT:
        return write_text(codec, *(const char *const *)at);
    case FIELD_NUMBER:
        return json_integer(*(const int64_t *)at);
    case FIELD_REAL:
        return json_real(isfinite(*(const double *)at) ? *(const double *)at : 0);
    case FIELD_FLAG:
        return json_boolean(*(const bool *)at);
    case FIELD_CHOICE:
        return *field->choices[*(const unsigned *)at]
                   ? json_string(field->choices[*(const unsigned *)at])
                   : json_null();
    case FIELD_RECORD:
        return *(const char *const *)at
                   ? write_record(codec, field->record, *(const char *const *)at)
                   : json_null();
    default:
        return write_list(codec, field, at);
    }
}

static bool is_empty(const json_t *value)
{
    return json_is_null(value) || json_is_false(value) ||
           (json_is_array(value) && !json_array_size(value)) ||
           (json_is_number(value) && json_number_value(value) == 0);
}

static json_t *write_record(const struct codec *codec, const struct record_type *type,
                            const char *record)
{
    json_t *object = json_object();
    for (const struct field *field = type->fields; field->name; field++) {
        json_t *value = write_field(codec, field, record + field->offset);
        if (field->always || !is_empty(value))
            json_object_set_nocheck(object, field->name, value);
        json_decref(value);
    }
    return object;
}

const char *record_write(struct arena *arena, const struct record_type *type, const void *record,
                         enum record_style style)
{
    json_t *object = write_record(&(struct codec){arena, style, NULL}, type, record);
    char *text = json_dumps(object, JSON_REAL_PRECISION(REAL_DIGITS) |
                                        (style == RECORD_EXACT ? JSON_COMPACT : JSON_INDENT(2)));
    json_decref(object);
    arena_defer(arena, free, text);
    return text ? text : "";
}

void record_round(const struct record_type *type, void *record)
{
    for (const struct field *field = type->fields; field->name; field++) {
        void *at = (char *)record + field->offset;
        if (field->type == FIELD_REAL && *(double *)at != 0) {
            char digits[32];
            snprintf(digits, sizeof digits, "%.*g", REAL_DIGITS, *(double *)at);
            *(double *)at = strtod(digits, NULL);
        } else if (field->type == FIELD_RECORD && *(char **)at) {
            record_round(field->record, *(char **)at);
        } else if (field->type == FIELD_RECORDS) {
            any_vec list;
            memcpy(&list, at, sizeof list);
            for (size_t i = 0; i < list.count; i++)
                record_round(field->record, list.items + i * field->record->size);
        }
    }
}

static bool read_text(const struct codec *codec, const json_t *value, const char **text)
{
    const char *found = json_string_value(value);
    *text = found && codec->style == RECORD_EXACT ? code_points_to_bytes(codec->arena, found)
                                                  : text_copy(codec->arena, found);
    return found;
}

static bool read_number(const json_t *value, int64_t *number)
{
    *number = json_integer_value(value);
    return json_is_integer(value);
}

static bool read_record(struct codec *codec, const struct record_type *type, const json_t *object,
                        char *record);

static bool read_list(struct codec *codec, const struct field *field, const json_t *array, void *at)
{
    size_t count = json_array_size(array);
    any_vec list = {arena_alloc(codec->arena, count * item_size(field)), count, count};
    memcpy(at, &list, sizeof list);
    for (size_t i = 0; i < count; i++) {
        const json_t *value = json_array_get(array, i);
        void *item = list.items + i * item_size(field);
        if (!(field->type == FIELD_RECORDS ? read_record(codec, field->record, value, item)
              : field->type == FIELD_TEXTS ? read_text(codec, value, item)
                                           : read_number(value, item)))
            return false;
    }
    return json_is_array(array);
}

static bool read_field(struct codec *codec, const struct field *field, const json_t *value,
                       void *at)
{
    switch (field->type) {
    case FIELD_TEXT:
        return read_text(codec, value, at);
    case FIELD_NUMBER:
        return read_number(value, at) &&
               (!field->most || (*(int64_t *)at >= -field->most && *(int64_t *)at <= field->most));
    case FIELD_REAL:
        *(double *)at = json_number_value(value);
        return json_is_number(value);
    case FIELD_FLAG:
        *(bool *)at = json_is_true(value);
        return json_is_boolean(value);
    case FIELD_CHOICE:
        for (unsigned *choice = at; field->choices[*choice]; ++*choice)
            if (text_equal(field->choices[*choice], json_string_value(value)))
                return true;
        return false;
    case FIELD_RECORD:
        *(char **)at = arena_alloc(codec->arena, field->record->size);
        return read_record(codec, field->record, value, *(char **)at);
    default:
        return read_list(codec, field, value, at);
    }
}

static bool read_record(struct codec *codec, const struct record_type *type, const json_t *object,
                        char *record)
{
    for (const struct field *field = type->fields; field->name; field++) {
        const json_t *value = json_object_get(object, field->name);
        if (value && !json_is_null(value) ? read_field(codec, field, value, record + field->offset)
            : field->always               ? value && field->may_be_null
                                          : true)
            continue;
        if (!codec->bad_field)
            codec->bad_field = field->name;
        return false;
    }
    return json_is_object(object);
}

const char *record_read(struct arena *arena, const struct record_type *type, struct bytes json,
                        enum record_style style, void *record)
{
    json_error_t error;
    json_t *object = json_loadb(json.size ? (const char *)json.data : "", json.size, 0, &error);
    if (!object)
        return text_format(arena, "line %d: %s", error.line, error.text);
    struct codec codec = {arena, style, NULL};
    bool is_valid = read_record(&codec, type, object, record);
    json_decref(object);
    if (is_valid)
        return NULL;
    return codec.bad_field
               ? text_format(arena, "\"%s\" is missing or has a wrong value", codec.bad_field)
               : "it is not a JSON object";
}

void *record_copy(struct arena *arena, const struct record_type *type, const void *record)
{
    struct arena *scratch = arena_create();
    json_t *object = write_record(&(struct codec){scratch, RECORD_EXACT, NULL}, type, record);
    char *copy = arena_alloc(arena, type->size);
    read_record(&(struct codec){arena, RECORD_EXACT, NULL}, type, object, copy);
    json_decref(object);
    arena_destroy(scratch);
    return copy;
}
