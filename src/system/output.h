// Where reports and messages go. Functions that can fail return 0 or an errno value.
#pragma once

#include "base/text.h"

enum stream { STREAM_OUT = 1, STREAM_ERROR = 2 };

// Makes a closed pipe an error to report, and a mapped file that shrinks a message.
void output_prepare(void);
// Before this process becomes a job.
void output_restore_signals(void);

bool output_is_terminal(enum stream stream);
int output_write(enum stream stream, const void *bytes, size_t size);
// On Linux, a file behind the stream keeps no part of a text that does not fit.
int output_write_whole(enum stream stream, const char *text);
// The file gets all of the text or stays as it was.
int output_save(struct arena *arena, const char *path, const char *text);
// One line on standard error, with control characters escaped.
void output_complain(const char *format, ...) PRINTF_LIKE(1);
