// The user's command line, with an agent in front of each application, and what the agents' frames
// do to the launcher's standard error.
#pragma once

#include "launch/line.h"
#include "launch/run_errand.h"

enum error_route {
    ERRORS_PLAIN,
    ERRORS_TAGGED,    // each line gets a prefix that names its rank
    ERRORS_ELSEWHERE, // the ranks' standard error does not reach the launcher's as it is
};

enum error_route run_line_error_route(struct arena *arena, const struct launch_line *line);

// `agent` is jobdoctor's own path.
strings run_line_words(struct arena *arena, const struct launch_line *line, const char *agent,
                       struct run_errand errand);
// The agent in front of a whole command.
strings run_line_agent(struct arena *arena, const char *agent, const struct run_errand *errand,
                       strings command);

// Moves the frames in `mixed` to `frames`, and the rest to `rest`. Unless `is_final`, what may be
// the beginning of a frame stays.
void run_line_sift(struct arena *arena, const char *mark, enum error_route route,
                   text_buffer *mixed, text_buffer *frames, text_buffer *rest, bool is_final);
