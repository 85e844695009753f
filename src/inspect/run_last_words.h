// What a failed rank's standard error says about why it failed. The text never leaves the host.
#pragma once

#include "facts/loading.h"

enum tie {
    TIE_NONE,
    TIE_MENTIONED, // it spoke of the fault, and then of something else
    TIE_LAST,      // the fault is the last thing that it complained of
};

// `asked` is the name that was given to dlopen.
enum tie last_words_tie(struct arena *arena, const char *words, const char *asked,
                        const struct fault *fault);
bool last_words_blame_cuda(struct arena *arena, const char *words);
// That the card cannot run the program's code.
bool last_words_blame_kernels(struct arena *arena, const char *words);
// Such an error may come without any dlopen, when the interpreter finds no file to open.
bool last_words_name_link_error(struct arena *arena, const char *words);
// Whether a line says that the library with this stem, such as "libcudnn", is of the wrong version.
bool last_words_refuse_version(struct arena *arena, const char *words, const char *stem);
