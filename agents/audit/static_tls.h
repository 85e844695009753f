#pragma once

#include <link.h>
#include <stdbool.h>

// Takes each object of a starting program in turn, the program first. Returns whether they still
// fit into what the loader has set aside.
bool static_tls_fits(const struct link_map *object);
