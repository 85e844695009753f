#include "base/environment.h"

#include <ctype.h>

static const char *value_if_named(const char *assignment, const char *name)
{
    const char *rest = text_after(assignment, name);
    return rest && *rest == '=' ? rest + 1 : NULL;
}

const char *environment_get(strings environment, const char *name)
{
    vec_each (assignment, environment) {
        const char *value = value_if_named(*assignment, name);
        if (value)
            return value;
    }
    return NULL;
}

strings environment_with(struct arena *arena, strings environment, const char *name,
                         const char *value)
{
    strings result = {0};
    vec_reserve(arena, &result, environment.count + 1);
    vec_each (assignment, environment)
        if (!value_if_named(*assignment, name))
            vec_push(arena, &result, *assignment);
    if (value)
        strings_addf(arena, &result, "%s=%s", name, value);
    return result;
}

strings environment_assign(struct arena *arena, strings environment, const char *assignment)
{
    size_t length = strcspn(assignment, "=");
    return environment_with(arena, environment, text_slice(arena, assignment, length),
                            assignment[length] ? assignment + length + 1 : NULL);
}

const char *assignment_name(struct arena *arena, const char *word)
{
    size_t length = 0;
    while (isalnum((unsigned char)word[length]) || word[length] == '_')
        length++;
    bool is_name = length && !isdigit((unsigned char)word[0]);
    return is_name && word[length] == '=' ? text_slice(arena, word, length) : NULL;
}

strings environment_secrets(struct arena *arena, strings environment)
{
    enum { SHORTEST_SECRET = 6 }; // shorter values, such as "1", turn up in unrelated text
    static const char *const signs[] = {"TOKEN", "SECRET", "PASSW", "KEY", "CREDENTIAL"};
    strings secrets = {0};
    vec_each (assignment, environment) {
        const char *name = assignment_name(arena, *assignment);
        for (size_t i = 0; name && i < COUNT_OF(signs); i++)
            if (strcasestr(name, signs[i]) && strlen(*assignment) > strlen(name) + SHORTEST_SECRET)
                strings_add_new(arena, &secrets, *assignment);
    }
    return secrets;
}
