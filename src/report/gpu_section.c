#include "report/gpu_section.h"

#include "base/map.h"

enum { BAR_WIDTH = 20, MOST_TABLES = 4, MOST_BRIEF_LINES = 32 };

const char *const gpu_verdict_names[] = {"correct", "ok", "low", "wrong", NULL};

#define OWN(...) FIELD(gpu_row, __VA_ARGS__)
static const struct record_type row_record =
    RECORD_TYPE(gpu_row, OWN(name, FIELD_TEXT, .always = true), OWN(detail, FIELD_TEXT),
                OWN(verdict, FIELD_CHOICE, .always = true, .choices = gpu_verdict_names),
                OWN(unit, FIELD_TEXT), OWN(measured, FIELD_REAL), OWN(expected, FIELD_REAL),
                OWN(percent, FIELD_REAL), OWN(basis, FIELD_TEXT), OWN(baseline, FIELD_REAL),
                OWN(flops, FIELD_REAL), OWN(bytes, FIELD_REAL));
#undef OWN

#define OWN(...) FIELD(gpu_table, __VA_ARGS__)
static const struct record_type table_record = RECORD_TYPE(
    gpu_table, OWN(host, FIELD_TEXT, .always = true), OWN(number, FIELD_NUMBER, .always = true),
    OWN(name, FIELD_TEXT, .always = true), OWN(bus, FIELD_TEXT), OWN(about, FIELD_TEXTS),
    OWN(results, FIELD_RECORDS, .always = true, .record = &row_record), OWN(peak_flops, FIELD_REAL),
    OWN(peak_bytes, FIELD_REAL));

const struct record_type gpu_section_record = RECORD_TYPE(
    gpu_section, FIELD(gpu_section, cards, FIELD_RECORDS, .always = true, .record = &table_record));

static const char *spell_number(struct arena *arena, double value)
{
    if (value < 999.5 || value >= 999999.5)
        return text_format(arena, "%.3g", value);
    int whole = (int)(value + 0.5);
    return text_format(arena, "%d,%03d", whole / 1000, whole % 1000);
}

const char *gpu_quantity(struct arena *arena, double value, const char *unit)
{
    return text_format(arena, "%s %s", spell_number(arena, value), unit ? unit : "");
}

static const char *style_of(const struct gpu_row *row)
{
    static const char *const styles[] = {NULL, GREEN, YELLOW, RED};
    return styles[row->verdict];
}

static void put_bar(struct page *page, const struct gpu_row *row)
{
    char bar[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = row->percent > (i + 0.5) * 100 / BAR_WIDTH ? '#' : '.';
    page_put(page, style_of(row), " %4.0f%% %s", row->percent, bar);
}

static void put_row(struct page *page, const struct gpu_row *row)
{
    struct arena *arena = page->arena;
    page_put(page, NULL, "  %-21s", row->name);
    page_put(page, NULL, "%8s %-8s", row->measured ? spell_number(arena, row->measured) : "",
             row->unit ? row->unit : "");
    page_put(page, NULL, "%8s", row->expected ? spell_number(arena, row->expected) : "-");
    if (row->expected)
        put_bar(page, row);
    page_put(page, style_of(row), " %s", gpu_verdict_names[row->verdict]);
    if (row->baseline)
        page_put(page, FAINT, ", was %s", spell_number(arena, row->baseline));
    page_end_line(page);
}

strings gpu_table_bases(struct arena *arena, const struct gpu_table *table)
{
    strings bases = {0}, lines = {0};
    struct map by_basis = {0}, named = {0};
    vec_each (row, table->results) {
        if (!row->basis)
            continue;
        strings **names = (strings **)map_slot(arena, &by_basis, row->basis);
        if (!*names) {
            *names = arena_alloc(arena, sizeof **names);
            vec_push(arena, &bases, row->basis);
        }
        const char *name = text_slice(arena, row->name, strcspn(row->name, ","));
        if (map_mark(arena, &named, text_format(arena, "%s,%s", name, row->basis)))
            vec_push(arena, *names, name);
    }
    vec_each (basis, bases)
        strings_addf(arena, &lines, "%s: %s",
                     strings_join(arena, *(strings *)map_get(&by_basis, *basis), ", "), *basis);
    return lines;
}

const char *gpu_table_title(struct arena *arena, const struct gpu_table *table)
{
    return text_format(arena, "card %lld on %s: %s", (long long)table->number, table->host,
                       table->name);
}

static void put_table(struct page *page, const struct gpu_table *table)
{
    page_put(page, BOLD, "%s", gpu_table_title(page->arena, table));
    page_end_line(page);
    vec_each (line, table->about) {
        page_put(page, FAINT, "  %s", *line);
        page_end_line(page);
    }
    if (table->results.count) {
        page_put(page, FAINT, "  %29s%17s", "measured", "expected");
        page_end_line(page);
    }
    vec_each (row, table->results)
        put_row(page, row);
    const strings bases = gpu_table_bases(page->arena, table);
    vec_each (line, bases) {
        page_put(page, FAINT, "  %s", *line);
        page_end_line(page);
    }
    page_end_line(page);
}

static bool is_troubled(const struct gpu_table *table)
{
    vec_each (row, table->results)
        if (row->verdict >= GPU_LOW)
            return true;
    return false;
}

// The slowest, unless one is low or wrong. NULL if none was judged.
static const struct gpu_row *worst_of(const struct gpu_table *table)
{
    const struct gpu_row *worst = NULL;
    vec_each (row, table->results)
        if (row->verdict != GPU_CORRECT &&
            (!worst || row->verdict > worst->verdict ||
             (row->verdict == worst->verdict && row->percent < worst->percent)))
            worst = row;
    return worst;
}

const char *gpu_table_brief(struct arena *arena, const struct gpu_table *table)
{
    const struct gpu_row *worst = worst_of(table);
    return !worst ? "not judged"
           : worst->verdict == GPU_OK
               ? text_format(arena, "at least %.0f%% of expected", worst->percent)
               : text_format(arena, "%s is %s", worst->name, gpu_verdict_names[worst->verdict]);
}

struct gpu_selection gpu_section_select(struct arena *arena, const struct gpu_section *section)
{
    struct gpu_selection selection = {0};
    struct map models = {0};
    for (int wants_trouble = 1; wants_trouble >= 0; wants_trouble--) {
        vec_each (table, section->cards) {
            if (is_troubled(table) != wants_trouble)
                continue;
            const bool is_whole = wants_trouble ? selection.whole.count < MOST_TABLES
                                                : map_mark(arena, &models, table->name);
            gpu_tables *list = is_whole ? &selection.whole : &selection.others;
            vec_push(arena, list, table);
        }
    }
    return selection;
}

static void put_brief(struct page *page, const struct gpu_table *table)
{
    const struct gpu_row *worst = worst_of(table);
    page_put(page, BOLD, "%s", gpu_table_title(page->arena, table));
    page_put(page, worst ? style_of(worst) : NULL, ", %s", gpu_table_brief(page->arena, table));
    page_end_line(page);
}

void gpu_section_render(struct page *page, const struct gpu_section *section)
{
    const struct gpu_selection selection = gpu_section_select(page->arena, section);
    vec_each (table, selection.whole)
        put_table(page, *table);
    for (size_t i = 0; i < selection.others.count && i < MOST_BRIEF_LINES; i++)
        put_brief(page, selection.others.items[i]);
    if (!selection.others.count)
        return;
    page_put(page, FAINT, "--format json has every result of all %zu cards", section->cards.count);
    page_end_line(page);
    page_end_line(page);
}
