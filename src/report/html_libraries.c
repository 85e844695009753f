// Library trees, with the broken edges marked.
#include "base/map.h"
#include "base/ranges.h"
#include "report/branches.h"
#include "report/html_sections.h"

enum { LARGEST_OPEN_TREE = 30, MOST_OPEN_TREES = 4, LONGEST_HOSTS = 40 };

struct mark {
    const char *severity, *words;
    size_t finding;
    const char *path; // that was taken where the edge breaks
    bool names_hosts;
};

static const char *edge_key(struct arena *arena, const char *needed_by, const char *name)
{
    return text_format(arena, "%s\n%s", needed_by, name);
}

// A whole tree may be that of a host where the edge holds, so a mark says where it does not.
static const char *where_broken(struct arena *arena, strings hosts)
{
    const char *names = ranges_of_hosts(arena, hosts);
    return !hosts.count                    ? ""
           : strlen(names) > LONGEST_HOSTS ? text_format(arena, " on %zu hosts", hosts.count)
                                           : text_format(arena, " on %s", names);
}

static void mark_edges(struct arena *arena, struct map *marks, const struct report *report,
                       const struct finding *finding)
{
    const char *where = where_broken(arena, finding->hosts);
    struct map paths = {0};
    vec_each (object, finding->chain->objects)
        *map_slot(arena, &paths, edge_key(arena, object->needed_by, object->name)) =
            (void *)object->path;
    vec_each (edge, finding->chain->broken) {
        const char *key = edge_key(arena, edge->needed_by, edge->name);
        void **slot = map_slot(arena, marks, key);
        if (!*slot)
            *slot = ARENA_NEW(arena, struct mark, severity_names[finding->severity],
                              text_format(arena, "%s%s", edge->problem, where),
                              html_finding_number(report, finding), map_get(&paths, key),
                              finding->hosts.count > 0);
    }
}

// Another program may meet the same need with another file.
static const struct mark *mark_of(struct arena *arena, const struct map *marks,
                                  const struct object *object)
{
    const struct mark *mark = map_get(marks, edge_key(arena, object->needed_by, object->name));
    return mark && (mark->names_hosts || text_equal(mark->path, object->path)) ? mark : NULL;
}

static void put_object(struct html *html, const struct object *object, const struct map *marks)
{
    const struct mark *mark = mark_of(html->arena, marks, object);
    if (mark || !object->path)
        html_put(html, "<li class=\"broken\">");
    else
        html_put(html, "<li>");
    html_put(html, "<b>%s</b>", object->name);
    if (object->path && !text_equal(object->path, object->name))
        html_put(html, " %s", object->path);
    if (object->found_by)
        html_put(html, " <span class=\"faint\">(%s)</span>", object->found_by);
    if (mark)
        html_put(html, " <a class=\"badge %s\" href=\"#finding-%zu\">%s</a>", mark->severity,
                 mark->finding, mark->words);
    else if (!object->path)
        html_put(html, " <span class=\"badge error\">not loaded</span>");
    vec_each (hidden, object->hides)
        html_put(html, "<span class=\"hides\">hides %s</span>", *hidden);
}

static void close_lists(struct html *html, size_t *open, size_t wanted)
{
    for (; *open > wanted; --*open)
        html_put(html, "</li></ul>");
}

static void put_tree(struct html *html, objects list, const struct map *marks)
{
    const branches tree = branches_of(html->arena, list);
    size_t open = 0;
    html_put(html, "<div class=\"tree\">");
    vec_each (branch, tree) {
        const bool is_new_root = !branch->depth && branch->is_first;
        close_lists(html, &open, is_new_root ? 0 : branch->depth + 1);
        if (is_new_root)
            html_put(html, "\n<b>%s</b>", branch->object->needed_by);
        if (open > branch->depth)
            html_put(html, "</li>\n");
        else
            html_put(html, "<ul>\n");
        open = branch->depth + 1;
        put_object(html, branch->object, marks);
    }
    close_lists(html, &open, 0);
    html_put(html, "</div>\n");
}

static void put_chain(struct html *html, const struct report *report, const struct finding *finding)
{
    const struct chain *chain = finding->chain;
    struct map marks = {0};
    mark_edges(html->arena, &marks, report, finding);
    html_put(html, "<figure id=\"chain-%zu\" class=\"panel\">\n<figcaption>Where %s breaks",
             html_finding_number(report, finding), chain->target);
    if (chain->host)
        html_put(html, ", as seen on %s", chain->host);
    html_put(html, "</figcaption>\n");
    put_tree(html, chain->objects, &marks);
    html_put(html, "</figure>\n");
}

static void put_whole(struct html *html, const char *title, objects list, const struct map *marks,
                      bool may_open)
{
    size_t unloaded = 0;
    vec_each (object, list)
        unloaded += !object->path;
    // Where there is no chain, the broken edge shows only here.
    const bool is_open =
        !marks->entries && (unloaded || (may_open && list.count <= LARGEST_OPEN_TREE));
    html_put(html, "<details class=\"panel\"%s><summary>%s <span class=\"faint\">%zu loaded",
             is_open ? " open" : "", title, list.count - unloaded);
    if (unloaded)
        html_put(html, ", %zu not", unloaded);
    html_put(html, "</span></summary>\n");
    put_tree(html, list, marks);
    html_put(html, "</details>\n");
}

void html_put_libraries(struct html *html, const struct report *report)
{
    struct map marks = {0};
    vec_each (finding, report->findings)
        if (finding->chain)
            mark_edges(html->arena, &marks, report, finding);
    if (!marks.entries && !report->trees.count && !report->objects.count)
        return;
    html_begin_section(html, "libraries", "Libraries");
    vec_each (finding, report->findings)
        if (finding->chain)
            put_chain(html, report, finding);
    vec_each (tree, report->trees)
        put_whole(html, tree->target, tree->objects, &marks,
                  report->trees.count <= MOST_OPEN_TREES);
    if (!report->trees.count && report->objects.count)
        put_whole(html,
                  report->hosts.count ? "All that loads on the launching host" : "All that loads",
                  report->objects, &marks, true);
    html_end_section(html);
}
