#include "facts/mpi_timing.h"

static const struct record_type site_record = RECORD_TYPE(
    mpi_site_time, FIELD(mpi_site_time, place, FIELD_NUMBER),
    FIELD(mpi_site_time, call, FIELD_TEXT, .always = true),
    FIELD(mpi_site_time, calls, FIELD_NUMBER), FIELD(mpi_site_time, seconds, FIELD_REAL));

static const struct record_type standstill_record = RECORD_TYPE(
    board_standstill, FIELD(board_standstill, place, FIELD_NUMBER),
    FIELD(board_standstill, posted_place, FIELD_NUMBER),
    FIELD(board_standstill, waits, FIELD_NUMBER), FIELD(board_standstill, bytes, FIELD_NUMBER),
    FIELD(board_standstill, seconds, FIELD_REAL),
    FIELD(board_standstill, computed_seconds, FIELD_REAL),
    FIELD(board_standstill, doubtful_seconds, FIELD_REAL));

const struct record_type mpi_timing_record = RECORD_TYPE(
    mpi_timing, FIELD(mpi_timing, seconds, FIELD_REAL), FIELD(mpi_timing, span, FIELD_REAL),
    FIELD(mpi_timing, setup_seconds, FIELD_REAL),
    FIELD(mpi_timing, sites, FIELD_RECORDS, .record = &site_record),
    FIELD(mpi_timing, standstills, FIELD_RECORDS, .record = &standstill_record),
    FIELD(mpi_timing, has_sent, FIELD_FLAG), FIELD(mpi_timing, has_received, FIELD_FLAG));
