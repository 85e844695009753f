// Prints what the record tables of a report say, as a JSON Schema with no descriptions.
#include "report/report.h"

#include <jansson.h>
#include <stdio.h>

static json_t *shape_of_record(const struct record_type *type);

static json_t *of_type(const char *type)
{
    return json_pack("{ss}", "type", type);
}

static json_t *list_of(json_t *items)
{
    return json_pack("{ssso}", "type", "array", "items", items);
}

static json_t *choice_of(const char *const *choices)
{
    json_t *names = json_array();
    for (; *choices; choices++)
        if (**choices)
            json_array_append_new(names, json_string(*choices));
    return json_pack("{so}", "enum", names);
}

static json_t *shape_of_field(const struct field *field)
{
    switch (field->type) {
    case FIELD_TEXT:
        return field->may_be_null ? json_pack("{s[ss]}", "type", "string", "null")
                                  : of_type("string");
    case FIELD_NUMBER:
        return of_type("integer");
    case FIELD_REAL:
        return of_type("number");
    case FIELD_FLAG:
        return of_type("boolean");
    case FIELD_CHOICE:
        return choice_of(field->choices);
    case FIELD_TEXTS:
        return list_of(of_type("string"));
    case FIELD_NUMBERS:
        return list_of(of_type("integer"));
    case FIELD_RECORD:
        return shape_of_record(field->record);
    case FIELD_RECORDS:
        return list_of(shape_of_record(field->record));
    }
    return NULL;
}

static json_t *shape_of_record(const struct record_type *type)
{
    json_t *required = json_array(), *properties = json_object();
    for (const struct field *field = type->fields; field->name; field++) {
        json_object_set_new(properties, field->name, shape_of_field(field));
        if (field->always)
            json_array_append_new(required, json_string(field->name));
    }
    return json_pack("{sssoso}", "type", "object", "required", required, "properties", properties);
}

int main(void)
{
    json_t *shape = shape_of_record(&report_record);
    const int error = json_dumpf(shape, stdout, JSON_INDENT(2));
    json_decref(shape);
    return error != 0;
}
