#include "facts/card_watch.h"

const struct record_type card_watch_record =
    RECORD_TYPE(card_watch, FIELD(card_watch, gaps, FIELD_RECORDS, .record = &gap_record));
