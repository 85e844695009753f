// The finding codes, derived from codes.def.
#pragma once

enum code {
#define CODE(identifier, name, title, page) CODE_##identifier,
#include "report/codes.def"
#undef CODE
    CODE_COUNT
};

struct code_entry {
    const char *name, *title, *page;
};

extern const struct code_entry code_entries[CODE_COUNT];

// NULL if there is no such code.
const struct code_entry *code_named(const char *name);
