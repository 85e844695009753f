// A log's bytes as plain text: UTF-16 decoded; byte order marks, NULs and terminal codes dropped.
#pragma once

#include "base/bytes.h"

enum log_encoding { LOG_UNDECIDED, LOG_BYTES, LOG_UTF16_LITTLE, LOG_UTF16_BIG };
enum log_escape { ESCAPE_NONE, ESCAPE_BEGUN, ESCAPE_CONTROL, ESCAPE_TITLE };

// What one piece of the log leaves to the next. Starts zeroed.
struct log_decoder {
    enum log_encoding encoding;
    enum log_escape escape;
    uint32_t high_surrogate;
};

enum { LOG_TEXT_GROWTH = 2 };

// Every piece but the last has an even size. `text` has room for LOG_TEXT_GROWTH times as much.
// Returns the length of the text.
size_t log_text_decode(struct log_decoder *decoder, struct bytes piece, char *text);

// What a file that starts so is, with advice, if it is no log at all; or NULL.
const char *log_text_objection(struct bytes start);
