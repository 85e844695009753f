// Python source, read as a module or as the program.
#include "fuzz.h"

#include "formats/python_source.h"

void fuzz(struct arena *arena, struct bytes input)
{
    struct python_source source = python_source_read(arena, input, input.size % 2);
    touch_strings(source.library_stems);
    vec_each (statement, source.statements) {
        touch_text(statement->library);
        touch_text(statement->module);
        touch_strings(statement->names);
    }
}
