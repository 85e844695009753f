#include "facts/driver.h"

static const char *const end_names[] = {"finished", "missing",   "crashed",
                                        "hung",     "cut short", NULL};

static const struct record_type card_record =
    RECORD_TYPE(driver_card, FIELD(driver_card, name, FIELD_TEXT, .always = true),
                FIELD(driver_card, major, FIELD_NUMBER), FIELD(driver_card, minor, FIELD_NUMBER),
                FIELD(driver_card, identity, FIELD_TEXT, .always = true));

#define OWN(...) FIELD(driver_facts, __VA_ARGS__)
const struct record_type driver_facts_record = RECORD_TYPE(
    driver_facts, OWN(end, FIELD_CHOICE, .choices = end_names), OWN(step, FIELD_TEXT),
    OWN(end_detail, FIELD_TEXT), OWN(library, FIELD_TEXT), OWN(open_error, FIELD_TEXT),
    OWN(has_init_result, FIELD_FLAG), OWN(init_result, FIELD_NUMBER),
    OWN(init_error_name, FIELD_TEXT), OWN(init_seconds, FIELD_REAL), OWN(version, FIELD_NUMBER),
    OWN(module_version, FIELD_TEXT), OWN(library_version, FIELD_TEXT),
    OWN(visible_devices, FIELD_TEXT), OWN(cards, FIELD_RECORDS, .record = &card_record));
