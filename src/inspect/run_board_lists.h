// Reading a board's lists without trusting their counts, or their strings to end.
#pragma once

#include "base/text.h"
#include "facts/mpi_board.h"

#define COUNT(list) ((list).count < BOARD_ROOM(list) ? (size_t)(list).count : BOARD_ROOM(list))
#define TEXT(field) text_slice(arena, field, strnlen(field, sizeof(field)))
#define EACH(item, list)                                                                           \
    typeof(*(list).items) *item = (list).items;                                                    \
    item < (list).items + COUNT(list);                                                             \
    item++
