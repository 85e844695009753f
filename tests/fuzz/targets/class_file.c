// A class file, with the bytecode and the JNI names of each method.
#include "fuzz.h"

#include "formats/class_file.h"

void fuzz(struct arena *arena, struct bytes input)
{
    const struct java_class *class = class_file_read(arena, input);
    if (class->defect)
        return;
    touch_text(class->super_name);
    touch_text(jni_prefix(arena, class->name));
    vec_each (method, class->methods) {
        if (method->is_native) {
            touch_text(jni_symbol(arena, class->name, method, false));
            touch_text(jni_symbol(arena, class->name, method, true));
        }
        java_steps steps = class_file_steps(arena, class, method);
        vec_each (step, steps) {
            touch_text(step->class_name);
            touch_text(step->name);
            touch_text(step->descriptor);
            touch_text(step->argument);
        }
    }
}
