#include "facts/run_rank.h"

const struct record_type run_rank_record = RECORD_TYPE(
    run_rank, FIELD(run_rank, host, FIELD_TEXT, .always = true),
    FIELD(run_rank, rank, FIELD_NUMBER), FIELD(run_rank, size, FIELD_NUMBER, .most = MOST_RANKS),
    FIELD(run_rank, seconds, FIELD_REAL), FIELD(run_rank, has_ended, FIELD_FLAG),
    FIELD(run_rank, loads, FIELD_RECORD, .record = &run_loads_record),
    FIELD(run_rank, cpu, FIELD_RECORD, .record = &cpu_use_record),
    FIELD(run_rank, gpu, FIELD_RECORD, .record = &gpu_traces_record),
    FIELD(run_rank, cards, FIELD_RECORD, .record = &card_watch_record));
