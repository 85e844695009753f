#include "base/path.h"
#include "base/ranges.h"
#include "base/shell.h"
#include "unit.h"

static const char *hosts(const char *names)
{
    return ranges_of_hosts(arena, text_words(arena, names, " "));
}

TEST(hosts_merge_into_ranges)
{
    assert_string_equal(hosts("n3 n2"), "n[2-3]");
    assert_string_equal(hosts("n10 n9 n1 login"), "login,n[1,9-10]");
    assert_string_equal(hosts("gpu009 gpu010 gpu100"), "gpu[009-010,100]");
    assert_string_equal(hosts("r1n1.site r1n2.site r2n1.site"), "r1n[1-2].site,r2n1.site");
}

TEST(addresses_and_lone_hosts_stay_as_they_are)
{
    assert_string_equal(hosts("10.0.0.1 10.0.0.2"), "10.0.0.1,10.0.0.2");
    assert_string_equal(hosts("n2"), "n2");
    assert_string_equal(hosts("n01 n1"), "n01,n1");
}

TEST(quoting_is_minimal_and_printable)
{
    assert_string_equal(shell_quote(arena, "n1,n2:4"), "n1,n2:4");
    assert_string_equal(shell_quote(arena, ""), "''");
    assert_string_equal(shell_quote(arena, "it's $x"), "'it'\\''s $x'");
    assert_string_equal(shell_quote(arena, "a\033b"), "\"$(printf 'a\\033b')\"");
}

TEST(splitting_honours_quotes)
{
    strings words = shell_split(arena, "a 'b c' \"d\"e f\\ g # rest");
    assert_string_equal(strings_join(arena, words, "|"), "a|b c|de|f g");
    assert_string_equal(strings_join(arena, shell_split(arena, "\va\fb"), "|"), "a|b");
}

TEST(only_bad_bytes_and_controls_are_escaped)
{
    assert_string_equal(text_printable(arena, "caf\xc3\xa9"), "caf\xc3\xa9");
    assert_string_equal(text_printable(arena, "\xff\n\xc2\x9b"), "\\xff\\x0a\\xc2\\x9b");
    assert_string_equal(text_as_utf8(arena, "\n\xed\xa0\x80"), "\n\\xed\\xa0\\x80");
}

TEST(paths_are_compared_by_whole_components)
{
    assert_string_equal(path_normalise(arena, "/a/./b//../../../c"), "/c");
    assert_string_equal(path_below("/usr/lib/x", "/usr/lib"), "/x");
    assert_null(path_below("/usr/lib64/x", "/usr/lib"));
}

RUN_TESTS(CASE(hosts_merge_into_ranges), CASE(addresses_and_lone_hosts_stay_as_they_are),
          CASE(quoting_is_minimal_and_printable), CASE(splitting_honours_quotes),
          CASE(only_bad_bytes_and_controls_are_escaped),
          CASE(paths_are_compared_by_whole_components))
