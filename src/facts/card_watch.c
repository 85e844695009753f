#include "facts/card_watch.h"

#define WHO(member, kind)                                                                          \
    {                                                                                              \
#member, offsetof(struct card_user, who.member), kind                                      \
    }
#define OWN(...) FIELD(card_user, __VA_ARGS__)
static const struct record_type user_record =
    RECORD_TYPE(card_user, WHO(pid, FIELD_NUMBER), WHO(name, FIELD_TEXT), WHO(user, FIELD_TEXT),
                WHO(rank, FIELD_TEXT), OWN(is_own, FIELD_FLAG), OWN(was_busy_before, FIELD_FLAG),
                OWN(busy, FIELD_REAL), OWN(busy_beside, FIELD_REAL));
#undef OWN

#define OWN(...) FIELD(watched_card, __VA_ARGS__)
static const struct record_type card_record =
    RECORD_TYPE(watched_card, OWN(number, FIELD_NUMBER), OWN(name, FIELD_TEXT, .always = true),
                OWN(uuid, FIELD_TEXT, .always = true), OWN(top_clock_mhz, FIELD_NUMBER),
                OWN(limit_watts, FIELD_NUMBER), OWN(default_limit_watts, FIELD_NUMBER),
                OWN(is_partitioned, FIELD_FLAG), OWN(names_busy_users, FIELD_FLAG),
                OWN(users, FIELD_RECORDS, .record = &user_record), OWN(busy, FIELD_REAL),
                OWN(shared, FIELD_REAL), OWN(contended, FIELD_REAL), OWN(throttled, FIELD_REAL),
                OWN(limited, FIELD_REAL), OWN(clock_mhz, FIELD_NUMBER),
                OWN(throttles, FIELD_NUMBER), OWN(most_celsius, FIELD_NUMBER));
#undef OWN

const struct record_type card_watch_record = RECORD_TYPE(
    card_watch, FIELD(card_watch, error, FIELD_TEXT), FIELD(card_watch, seconds, FIELD_REAL),
    FIELD(card_watch, cards, FIELD_RECORDS, .record = &card_record),
    FIELD(card_watch, visible_cards, FIELD_TEXT), FIELD(card_watch, was_given_cards, FIELD_FLAG));
