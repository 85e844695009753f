// Who wrote a line, by what launchers and libraries put before it.
#pragma once

#include "inspect/log_wording.h"

struct log_prefix {
    struct span host, rank;
    enum log_launcher launcher;
};

// Reads past time stamps and mail quoting, up to `message` at most.
struct log_prefix log_prefix_read(const char *line, const char *message);
