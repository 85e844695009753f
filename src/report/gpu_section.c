#include "report/gpu_section.h"

#include "base/map.h"

enum { BAR_WIDTH = 20, MOST_TABLES = 4, MOST_BRIEF_LINES = 32 };

static const char *const verdict_names[] = {"correct", "ok", "low", "wrong", NULL};

#define OWN(...) FIELD(gpu_row, __VA_ARGS__)
static const struct record_type row_record =
    RECORD_TYPE(gpu_row, OWN(name, FIELD_TEXT, .always = true), OWN(detail, FIELD_TEXT),
                OWN(verdict, FIELD_CHOICE, .always = true, .choices = verdict_names),
                OWN(unit, FIELD_TEXT), OWN(measured, FIELD_REAL), OWN(expected, FIELD_REAL),
                OWN(percent, FIELD_REAL), OWN(basis, FIELD_TEXT), OWN(baseline, FIELD_REAL));
#undef OWN

#define OWN(...) FIELD(gpu_table, __VA_ARGS__)
static const struct record_type table_record = RECORD_TYPE(
    gpu_table, OWN(host, FIELD_TEXT, .always = true), OWN(number, FIELD_NUMBER, .always = true),
    OWN(name, FIELD_TEXT, .always = true), OWN(bus, FIELD_TEXT), OWN(about, FIELD_TEXTS),
    OWN(results, FIELD_RECORDS, .always = true, .record = &row_record));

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
    page_put(page, style_of(row), " %s", verdict_names[row->verdict]);
    if (row->baseline)
        page_put(page, FAINT, ", was %s", spell_number(arena, row->baseline));
    page_end_line(page);
}

// Rows with the same basis share a line.
static void put_bases(struct page *page, const struct gpu_table *table)
{
    struct map shown = {0};
    vec_each (row, table->results) {
        if (!row->basis || !map_mark(page->arena, &shown, row->basis))
            continue;
        strings names = {0};
        vec_each (other, table->results)
            if (text_equal(other->basis, row->basis))
                strings_add_new(page->arena, &names,
                                text_slice(page->arena, other->name, strcspn(other->name, ",")));
        page_put(page, FAINT, "  %s: %s", strings_join(page->arena, names, ", "), row->basis);
        page_end_line(page);
    }
}

static void put_title(struct page *page, const struct gpu_table *table)
{
    page_put(page, BOLD, "card %lld on %s: %s", (long long)table->number, table->host, table->name);
}

static void put_table(struct page *page, const struct gpu_table *table)
{
    put_title(page, table);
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
    put_bases(page, table);
    page_end_line(page);
}

static bool is_troubled(const struct gpu_table *table)
{
    vec_each (row, table->results)
        if (row->verdict >= GPU_LOW)
            return true;
    return false;
}

// Its worst result, which is the slowest unless one is low or wrong.
static void put_brief(struct page *page, const struct gpu_table *table)
{
    const struct gpu_row *worst = NULL;
    vec_each (row, table->results)
        if (row->verdict != GPU_CORRECT &&
            (!worst || row->verdict > worst->verdict ||
             (row->verdict == worst->verdict && row->percent < worst->percent)))
            worst = row;
    put_title(page, table);
    if (!worst)
        page_put(page, NULL, ", not judged");
    else if (worst->verdict == GPU_OK)
        page_put(page, GREEN, ", at least %.0f%% of expected", worst->percent);
    else
        page_put(page, style_of(worst), ", %s is %s", worst->name, verdict_names[worst->verdict]);
    page_end_line(page);
}

// Whole tables for a few cards in trouble and for one sound card of each model; a line for others.
void gpu_section_render(struct page *page, const struct gpu_section *section)
{
    struct map models = {0};
    VEC(const struct gpu_table *) others = {0};
    size_t tables = 0;
    for (int wants_trouble = 1; wants_trouble >= 0; wants_trouble--) {
        vec_each (table, section->cards) {
            if (is_troubled(table) != wants_trouble)
                continue;
            if (wants_trouble ? tables++ < MOST_TABLES
                              : map_mark(page->arena, &models, table->name))
                put_table(page, table);
            else
                vec_push(page->arena, &others, table);
        }
    }
    for (size_t i = 0; i < others.count && i < MOST_BRIEF_LINES; i++)
        put_brief(page, others.items[i]);
    if (!others.count)
        return;
    page_put(page, FAINT, "--format json has every result of all %zu cards", section->cards.count);
    page_end_line(page);
    page_end_line(page);
}
