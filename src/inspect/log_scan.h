// Looks for messages in a log of any size, which is given piece by piece.
#pragma once

#include "facts/log.h"

enum { LOG_PIECE = 1 << 17 };

// Where a line holds several of the messages, the earliest query wins.
struct log_scan *log_scan_begin(struct arena *arena, log_queries queries, strings environment);
// Every piece but the last has LOG_PIECE bytes.
void log_scan_feed(struct log_scan *scan, struct bytes piece);
void log_scan_end(struct log_scan *scan, struct log *log);

// All three, on a file or on "-". Returns why it cannot be read, or NULL.
const char *log_scan_file(struct arena *arena, const char *path, log_queries queries,
                          strings environment, struct log *log);
