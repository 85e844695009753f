#include "formats/python_source.h"

#include <ctype.h>

enum { DEEPEST_BLOCK = 100, MOST_STEMS = 64 };

// One simple statement, or the head of a compound one up to its colon.
struct clause {
    struct bytes text;
    size_t indent;
    int line;
    bool is_head;
};

struct block {
    size_t indent;
    enum python_reach reach;
    bool is_try, is_handler;
    bool leaves_it_to_else;
    bool catches_imports, gives_up; // of a handler
    size_t first, end;              // the statements of the try block
};

struct scanner {
    struct arena *arena;
    const unsigned char *at, *end;
    int line;
    bool is_main, continues_line;
    size_t indent;
    struct block blocks[DEEPEST_BLOCK];
    size_t depth;
    bool imports_by_call;
    struct block last_try, last_closed;
    struct python_source source;
};

static bool is_word_byte(unsigned char c)
{
    return isalnum(c) || c == '_' || c >= 0x80;
}

static bool starts_with_word(struct bytes text, const char *word)
{
    size_t length = strlen(word);
    return bytes_start_with(text, word) &&
           (text.size == length || !is_word_byte(text.data[length]));
}

static void skip_string(struct scanner *scanner)
{
    const unsigned char *at = scanner->at, *end = scanner->end, quote = *at;
    size_t width = end - at >= 3 && at[1] == quote && at[2] == quote ? 3 : 1;
    for (at += width; at < end; at++) {
        if (*at == '\\' && at + 1 < end) {
            at += at + 2 < end && at[1] == '\r' && at[2] == '\n' ? 2 : 1;
            scanner->line += *at == '\n';
        } else if (*at == '\n') {
            if (width == 1)
                break;
            scanner->line++;
        } else if (*at == quote &&
                   (width == 1 || (end - at >= 3 && at[1] == quote && at[2] == quote))) {
            at += width;
            break;
        }
    }
    scanner->at = at;
}

static void skip_comment(struct scanner *scanner)
{
    const unsigned char *newline = memchr(scanner->at, '\n', (size_t)(scanner->end - scanner->at));
    scanner->at = newline ? newline : scanner->end;
}

static bool opens_block(struct bytes text)
{
    static const char *const keywords[] = {"if",    "def",     "else",   "elif", "for",
                                           "class", "try",     "except", "with", "while",
                                           "async", "finally", "match",  "case"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (text.data[0] == (unsigned char)keywords[i][0] && starts_with_word(text, keywords[i]))
            return true;
    return false;
}

// Moves to the first byte of the next clause, and works out its indentation.
static void skip_to_clause(struct scanner *scanner)
{
    size_t column = 0;
    while (scanner->at < scanner->end) {
        unsigned char c = *scanner->at;
        if (c == '#') {
            skip_comment(scanner);
            continue;
        }
        if (c == '\n') {
            scanner->line++;
            scanner->continues_line = false;
            column = 0;
        } else if (c == ' ' || c == '\t') {
            column = c == ' ' ? column + 1 : column / 8 * 8 + 8;
        } else if (c != '\r' && c != '\f' && c != ';') {
            break;
        }
        scanner->at++;
    }
    if (!scanner->continues_line)
        scanner->indent = column;
}

static bool next_clause(struct scanner *scanner, struct clause *clause)
{
    static const bool matters[256] = {
        ['\n'] = 1, ['"'] = 1, ['\''] = 1, ['#'] = 1, ['\\'] = 1, ['('] = 1, ['['] = 1,
        ['{'] = 1,  [')'] = 1, [']'] = 1,  ['}'] = 1, [':'] = 1,  [';'] = 1};
    skip_to_clause(scanner);
    const unsigned char *start = scanner->at;
    *clause =
        (struct clause){{start, (size_t)(scanner->end - start)}, scanner->indent, scanner->line};
    bool may_be_head = clause->text.size && opens_block(clause->text);
    for (int depth = 0; scanner->at < scanner->end && !clause->is_head;) {
        unsigned char c = *scanner->at;
        if (!matters[c]) {
            scanner->at++;
        } else if (c == '"' || c == '\'') {
            skip_string(scanner);
        } else if (c == '#') {
            skip_comment(scanner);
        } else if (!depth && (c == '\n' || c == ';')) {
            break;
        } else {
            if (c == '\\')
                skip_comment(scanner);
            scanner->line += c == '\n' || c == '\\';
            depth +=
                (c == '(' || c == '[' || c == '{') - (depth && (c == ')' || c == ']' || c == '}'));
            scanner->at += scanner->at < scanner->end;
            clause->is_head = c == ':' && !depth && may_be_head &&
                              (scanner->at == scanner->end || *scanner->at != '=');
        }
    }
    clause->text.size = (size_t)(scanner->at - start);
    scanner->continues_line = true;
    scanner->indent += clause->is_head; // for a body on the same line
    return clause->text.size;
}

static bool mentions(struct bytes text, const char *word)
{
    return bytes_find(text, word).size;
}

static enum python_reach current_reach(const struct scanner *scanner)
{
    return scanner->depth ? scanner->blocks[scanner->depth - 1].reach : PYTHON_ALWAYS;
}

static void close_blocks(struct scanner *scanner, size_t indent)
{
    while (scanner->depth && scanner->blocks[scanner->depth - 1].indent >= indent) {
        struct block *block = &scanner->blocks[--scanner->depth];
        scanner->last_closed = *block;
        if (block->is_try)
            block->end = scanner->source.statements.count;
        if (block->is_try || block->is_handler)
            scanner->last_try = *block;
        if (block->is_handler && block->catches_imports && !block->gives_up)
            for (size_t i = block->first; i < block->end; i++)
                if (scanner->source.statements.items[i].reach < PYTHON_OPTIONAL)
                    scanner->source.statements.items[i].reach = PYTHON_OPTIONAL;
    }
}

enum truth { TRUTH_UNKNOWN, TRUTH_HOLDS, TRUTH_FAILS };

// NumPy and its kin put their whole __init__ behind a test of __NUMPY_SETUP__.
static enum truth known_truth(const struct scanner *scanner, struct bytes test)
{
    bool is_negated = mentions(test, "not ") || mentions(test, "!=");
    bool asks_for_main = mentions(test, "__name__") && mentions(test, "__main__");
    if (mentions(test, " and ") || mentions(test, " or ") ||
        !(asks_for_main || mentions(test, "TYPE_CHECKING") || mentions(test, "_SETUP__")))
        return TRUTH_UNKNOWN;
    return (asks_for_main && scanner->is_main) != is_negated ? TRUTH_HOLDS : TRUTH_FAILS;
}

static void open_block(struct scanner *scanner, struct clause head)
{
    struct bytes text = head.text;
    struct block block = {head.indent, PYTHON_MAYBE, .first = scanner->source.statements.count};
    bool is_if = starts_with_word(text, "if");
    enum truth known;
    if (starts_with_word(text, "except")) {
        block = (struct block){head.indent, PYTHON_OPTIONAL, .is_handler = true,
                               .first = scanner->last_try.first, .end = scanner->last_try.end};
        block.catches_imports = text.size <= sizeof "except :" || mentions(text, "ImportError") ||
                                mentions(text, "Exception") || mentions(text, "OSError");
    } else if (mentions(text, "suppress(")) {
        block.reach = PYTHON_OPTIONAL;
    } else if (is_if && (known = known_truth(scanner, text)) != TRUTH_UNKNOWN) {
        block.reach = known == TRUTH_HOLDS ? PYTHON_ALWAYS : PYTHON_NEVER;
        block.leaves_it_to_else = known == TRUTH_FAILS;
    } else if (starts_with_word(text, "def") || starts_with_word(text, "async")) {
        block.reach = PYTHON_LATER;
    } else if ((block.is_try = starts_with_word(text, "try")) || starts_with_word(text, "with") ||
               starts_with_word(text, "class") ||
               (starts_with_word(text, "else") && scanner->last_closed.leaves_it_to_else)) {
        block.reach = PYTHON_ALWAYS;
    }
    if (block.reach < current_reach(scanner))
        block.reach = current_reach(scanner);
    if (scanner->depth < DEEPEST_BLOCK)
        scanner->blocks[scanner->depth++] = block;
}

static strings words_of(struct arena *arena, struct bytes text)
{
    char *copy = text_of_bytes(arena, text);
    for (char *comment = copy; (comment = strchr(comment, '#'));)
        memset(comment, ' ', strcspn(comment, "\n"));
    strings all = text_words(arena, copy, " \t\r\n\\(),*"), kept = {0};
    for (size_t i = 0; i < all.count; i++) {
        if (text_equal(all.items[i], "as"))
            i++;
        else
            vec_push(arena, &kept, all.items[i]);
    }
    return kept;
}

static struct python_statement *add_statement(struct scanner *scanner, struct clause clause)
{
    return vec_add(scanner->arena, &scanner->source.statements, current_reach(scanner),
                   clause.line);
}

static void read_import(struct scanner *scanner, struct clause clause)
{
    strings words = words_of(scanner->arena, bytes_from(clause.text, strlen("import")));
    vec_each (word, words)
        add_statement(scanner, clause)->module = *word;
}

static void read_from(struct scanner *scanner, struct clause clause)
{
    strings words = words_of(scanner->arena, bytes_from(clause.text, strlen("from")));
    size_t at = 0;
    while (at < words.count && !text_equal(words.items[at], "import"))
        at++;
    if (!at || at == words.count)
        return;
    struct python_statement *statement = add_statement(scanner, clause);
    statement->module = strings_join(scanner->arena, strings_range(words, 0, at), "");
    statement->names = strings_range(words, at + 1, words.count);
}

// The argument of `function("...")`, if it is one plain literal.
static const char *literal_argument(struct arena *arena, struct bytes text, const char *function)
{
    struct bytes call = bytes_find(text, function);
    const char *rest = call.size ? text_of_bytes(arena, bytes_from(call, strlen(function))) : "";
    rest += strspn(rest, " \t\r\n");
    if (*rest != '"' && *rest != '\'')
        return NULL;
    size_t length = strcspn(rest + 1, "\"'\\");
    const char *after = rest + 1 + length;
    if (*after != *rest)
        return NULL;
    after += 1 + strspn(after + 1, " \t\r\n");
    return *after == ',' || *after == ')' ? text_slice(arena, rest + 1, length) : NULL;
}

static void read_load(struct scanner *scanner, struct clause clause)
{
    const char *library = literal_argument(scanner->arena, clause.text, "CDLL(");
    if (!library)
        library = literal_argument(scanner->arena, clause.text, "LoadLibrary(");
    if (!library || !strstr(library, ".so"))
        return;
    struct python_statement *statement = add_statement(scanner, clause);
    statement->library = library;
    statement->is_global = mentions(clause.text, "RTLD_GLOBAL");
}

static void read_import_call(struct scanner *scanner, struct clause clause)
{
    const char *module = literal_argument(scanner->arena, clause.text, "import_module(");
    if (module && *module != '.')
        add_statement(scanner, clause)->module = module;
}

static void read_simple(struct scanner *scanner, struct clause clause)
{
    struct block *block = scanner->depth ? &scanner->blocks[scanner->depth - 1] : NULL;
    if (starts_with_word(clause.text, "import"))
        read_import(scanner, clause);
    else if (starts_with_word(clause.text, "from"))
        read_from(scanner, clause);
    else if (block && block->is_handler)
        block->gives_up |= starts_with_word(clause.text, "raise") ||
                           bytes_start_with(clause.text, "sys.exit(") ||
                           bytes_start_with(clause.text, "exit(");
    else if (scanner->imports_by_call && mentions(clause.text, "import_module("))
        read_import_call(scanner, clause);
    else if (scanner->source.loads_libraries)
        read_load(scanner, clause);
}

static strings find_library_stems(struct arena *arena, struct bytes content)
{
    strings stems = {0};
    for (struct bytes rest = content;
         stems.count < MOST_STEMS && (rest = bytes_find(rest, "lib")).size;
         rest = bytes_from(rest, 3)) {
        size_t length = 3;
        while (length < rest.size && (is_word_byte(rest.data[length]) || rest.data[length] == '-'))
            length++;
        if (length > 3 && rest.data != content.data && strchr("\"'/", rest.data[-1]))
            strings_add_new(arena, &stems, text_of_bytes(arena, bytes_slice(rest, 0, length)));
    }
    return stems;
}

struct python_source python_source_read(struct arena *arena, struct bytes content, bool is_main)
{
    content = bytes_without_mark(content);
    if (!content.size)
        return (struct python_source){0};
    if (!mentions(content, "\n"))
        content = text_bytes(text_replace(arena, text_of_bytes(arena, content), "\r", "\n"));
    struct scanner scanner = {arena, content.data, content.data + content.size, 1, is_main};
    struct python_source *source = &scanner.source;
    source->loads_libraries = mentions(content, "CDLL") || mentions(content, "LoadLibrary") ||
                              mentions(content, "load_library") ||
                              mentions(content, "load_nvidia_dynamic_lib");
    scanner.imports_by_call = mentions(content, "import_module(");
    source->sets_open_flags = mentions(content, "setdlopenflags");
    source->changes_path = mentions(content, "sys.path");
    if (source->loads_libraries)
        source->library_stems = find_library_stems(arena, content);
    for (struct clause clause; next_clause(&scanner, &clause);) {
        close_blocks(&scanner, clause.indent);
        if (clause.is_head)
            open_block(&scanner, clause);
        else
            read_simple(&scanner, clause);
    }
    close_blocks(&scanner, 0);
    return *source;
}
