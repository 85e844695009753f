// The static libraries of elfutils 0.192 call these without containing them. Built only there.
// Its tree is a struct that starts with the root that tsearch takes.
#include <search.h>
#include <stddef.h>

typedef int comparison(const void *, const void *);

void eu_search_tree_init(void **tree);
void eu_search_tree_fini(void **tree, void (*release)(void *));
void *eu_tsearch(const void *key, void **tree, comparison *compare);
void *eu_tfind(const void *key, void **tree, comparison *compare);
void *eu_tdelete(const void *key, void **tree, comparison *compare);

void eu_search_tree_init(void **tree)
{
    *tree = NULL;
}

void eu_search_tree_fini(void **tree, void (*release)(void *))
{
    tdestroy(*tree, release);
    *tree = NULL;
}

void *eu_tsearch(const void *key, void **tree, comparison *compare)
{
    return tsearch(key, tree, compare);
}

void *eu_tdelete(const void *key, void **tree, comparison *compare)
{
    return tdelete(key, tree, compare);
}

void *eu_tfind(const void *key, void **tree, comparison *compare)
{
    return tfind(key, tree, compare);
}
