#include "facts/survey.h"
#include "launch/frames.h"
#include "launch/hosts.h"
#include "unit.h"

// Large enough for several frames, and with a name that is not UTF-8.
static strings answer_from(const char *host)
{
    struct loading loading = {.target = "./caf\xe9"};
    for (unsigned i = 0; i < 200; i++)
        vec_add(arena, &loading.objects, text_format(arena, "lib%x.so", i * 2654435761U), NULL,
                "app");
    const struct sighting sighting = {host, .key = "key", .loading = &loading};
    strings frames = frames_encode(arena, "token", host, &sighting_record, &sighting);
    assert_true(frames.count > 2);
    return frames;
}

static struct answers read_all(strings lines)
{
    struct answers answers = {"token", &sighting_record};
    text_buffer output = {0};
    // One byte at a time, as a slow pipe might deliver it.
    for (const char *at = strings_join(arena, lines, ""); *at; at++) {
        text_put(arena, &output, at, 1);
        answers_read(arena, &answers, &output, !at[1]);
    }
    return answers;
}

TEST(answers_survive_tags_banners_and_interleaving)
{
    strings first = answer_from("n1"), second = answer_from("n2"), lines = {0};
    vec_push(arena, &lines, "Welcome\r\n");
    for (size_t i = 0; i < first.count || i < second.count; i++) {
        if (i < first.count)
            strings_addf(arena, &lines, "ask @jobdoctor why [1,0]<stderr>:%s", first.items[i]);
        if (i < second.count)
            vec_push(arena, &lines, second.items[i]);
    }
    struct answers answers = read_all(lines);
    assert_int_equal(answers.records.count, 2);
    assert_int_equal(answers.garbled, 0);
    const struct sighting *one = answers.records.items[0], *two = answers.records.items[1];
    assert_string_equal(one->loading->target, "./caf\xe9");
    assert_int_equal(two->loading->objects.count, 200);
    assert_string_equal(answers.other_output.items[0], "Welcome\r");
}

TEST(a_lost_or_changed_frame_is_never_taken_for_an_answer)
{
    for (int damage = 0; damage < 3; damage++) {
        strings frames = answer_from("n1");
        if (damage == 2)
            ((char *)frames.items[1])[100] = frames.items[1][100] == '0' ? '1' : '0';
        else
            vec_remove(&frames, damage ? frames.count - 1 : 1, 1);
        struct answers answers = read_all(frames);
        assert_int_equal(answers.records.count, 0);
        assert_int_equal(answers.garbled, 1);
    }
}

TEST(every_frame_fills_its_block)
{
    strings frames = answer_from("n1");
    vec_each (frame, frames)
        assert_int_equal(strlen(*frame), FRAME_SIZE);
}

TEST(a_count_of_ranks_beyond_the_limit_is_damage)
{
    for (int beyond = 0; beyond < 2; beyond++) {
        const struct sighting sighting = {"n1", .size = MOST_RANKS + beyond, .key = "key"};
        const strings frames = frames_encode(arena, "token", "n1", &sighting_record, &sighting);
        assert_int_equal(read_all(frames).garbled, beyond);
    }
}

TEST(a_host_list_expands_only_so_far)
{
    assert_int_equal(hosts_expand(arena, "r[1-128]n[0001-1024]").count, 131072);
    assert_int_equal(hosts_expand(arena, "n[1--3]").count, 1);
    const char *list = text_format(arena, "n[1-99999999999]%0100000d,m[1-99999999999]", 0);
    assert_in_range(hosts_expand(arena, list).count, 1, 200);
}

RUN_TESTS(CASE(a_count_of_ranks_beyond_the_limit_is_damage), CASE(a_host_list_expands_only_so_far),
          CASE(answers_survive_tags_banners_and_interleaving),
          CASE(a_lost_or_changed_frame_is_never_taken_for_an_answer),
          CASE(every_frame_fills_its_block))
