#include "rules/log_messages.h"

const struct log_message log_messages[] = {
#include "rules/log_messages.def"
};

log_queries log_messages_queries(struct arena *arena)
{
    log_queries queries = {0};
    for (size_t i = 0; i < COUNT_OF(log_messages); i++)
        vec_add(arena, &queries, log_messages[i].says, log_messages[i].then);
    return queries;
}
