#include "facts/survey.h"

#include <stdlib.h>

const struct record_type sighting_record = RECORD_TYPE(
    sighting, FIELD(sighting, host, FIELD_TEXT, .always = true),
    FIELD(sighting, rank, FIELD_NUMBER), FIELD(sighting, size, FIELD_NUMBER, .most = MOST_RANKS),
    FIELD(sighting, local_size, FIELD_NUMBER, .most = MOST_RANKS),
    FIELD(sighting, segment, FIELD_NUMBER), FIELD(sighting, wanted_directory, FIELD_TEXT),
    FIELD(sighting, directory_error, FIELD_TEXT), FIELD(sighting, directory, FIELD_TEXT),
    FIELD(sighting, key, FIELD_TEXT, .always = true),
    FIELD(sighting, loading, FIELD_RECORD, .record = &loading_record),
    FIELD(sighting, setting, FIELD_RECORD, .record = &setting_record),
    FIELD(sighting, cpus, FIELD_TEXT),
    FIELD(sighting, gpu, FIELD_RECORD, .record = &gpu_facts_record));

static int by_rank(const void *a, const void *b)
{
    const struct sighting *first = a, *second = b;
    return (first->rank > second->rank) - (first->rank < second->rank);
}

void survey_sort(struct survey *survey)
{
    if (survey->sightings.count)
        qsort(survey->sightings.items, survey->sightings.count, sizeof(struct sighting), by_rank);
}

bool survey_has_faults(const struct survey *survey)
{
    vec_each (sighting, survey->sightings)
        if (faults_count_fatal(sighting->loading->faults))
            return true;
    return false;
}
