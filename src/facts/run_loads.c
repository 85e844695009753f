#include "facts/run_loads.h"

const struct record_type run_loads_record = RECORD_TYPE(
    run_loads, FIELD(run_loads, has_mpi, FIELD_FLAG), FIELD(run_loads, has_cuda, FIELD_FLAG),
    FIELD(run_loads, is_watched, FIELD_FLAG), FIELD(run_loads, has_started, FIELD_FLAG),
    FIELD(run_loads, has_exited, FIELD_FLAG), FIELD(run_loads, status, FIELD_NUMBER),
    FIELD(run_loads, loading_seconds, FIELD_REAL), FIELD(run_loads, names_link_error, FIELD_FLAG),
    FIELD(run_loads, is_examining, FIELD_FLAG),
    FIELD(run_loads, sighting, FIELD_RECORD, .record = &sighting_record),
    FIELD(run_loads, observed, FIELD_RECORD, .record = &loading_record),
    FIELD(run_loads, gaps, FIELD_RECORDS, .record = &gap_record));
