#include "facts/cpu_use.h"

static const struct record_type neighbour_record = RECORD_TYPE(
    cpu_neighbour, FIELD(cpu_neighbour, pid, FIELD_NUMBER),
    FIELD(cpu_neighbour, name, FIELD_TEXT, .always = true), FIELD(cpu_neighbour, load, FIELD_REAL));

#define OWN(...) FIELD(cpu_use, __VA_ARGS__)
const struct record_type cpu_use_record = RECORD_TYPE(
    cpu_use, OWN(machine, FIELD_TEXT), OWN(seconds, FIELD_REAL), OWN(cpu_seconds, FIELD_REAL),
    OWN(running, FIELD_REAL), OWN(demand, FIELD_REAL), OWN(lost, FIELD_REAL),
    OWN(crowded, FIELD_REAL), OWN(in_io, FIELD_REAL), OWN(throttled, FIELD_REAL),
    OWN(most_threads, FIELD_NUMBER), OWN(cpus, FIELD_NUMBERS), OWN(host_cpus, FIELD_NUMBER),
    OWN(busy_milliseconds, FIELD_NUMBERS), OWN(stolen, FIELD_REAL),
    OWN(neighbour, FIELD_RECORD, .record = &neighbour_record),
    OWN(gaps, FIELD_RECORDS, .record = &gap_record));
