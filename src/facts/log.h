// What a job's log says. Of a line, only the wording that was looked for and its names are kept.
#pragma once

#include "base/text.h"

enum log_name {
    LOG_PROGRAM,
    LOG_SCRIPT,
    LOG_FILE, // a library or module that was being loaded
    LOG_LIBRARY,
    LOG_PATH,
    LOG_SYMBOL,
    LOG_NAME,
    LOG_VERSION,
    LOG_WANTED,
    LOG_NUMBER,
    LOG_HOST,
    LOG_RANKS,
    LOG_NAME_COUNT
};

// As they are written, between braces, in a wording.
extern const char *const log_name_words[LOG_NAME_COUNT];
// The name whose braces `text` starts with, or LOG_NAME_COUNT.
enum log_name log_name_at(const char *text);

enum log_launcher { LOG_NO_LAUNCHER, LOG_OPEN_MPI, LOG_HYDRA, LOG_SLURM };

// A message to look for. Each member holds wordings, one to a line: see inspect/log_wording.h.
struct log_query {
    const char *says;
    const char *then; // on the next few lines, with more names
};
typedef VEC(struct log_query) log_queries;

// All the lines that give one message with the same names, hosts and ranks apart.
struct remark {
    size_t query;
    const char *quote;
    const char *names[LOG_NAME_COUNT];
    bool is_aside; // its line calls it a warning, or goes on without what failed
    int64_t line, count;
    int64_t lines_after; // its last one, blank ones apart
    strings hosts;
    numbers ranks;
};

struct log {
    const char *path;
    VEC(struct remark) remarks; // in the order of their first lines
    enum log_launcher launcher; // by the prefixes of those lines
    int64_t lines;
    int64_t lines_left_out; // with more different names than are kept
};
