// An ELF file's sections, which loaders ignore and which may have been stripped.
#pragma once

#include "base/bytes.h"

// Empty if there is no such section.
struct bytes elf_section_named(struct bytes content, const char *name);
