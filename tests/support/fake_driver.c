// A stand-in for libcuda.so.1, for machines with no card. fake_driver.py writes its settings.h.
#include "settings.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { INVALID_VALUE = 1, INVALID_DEVICE = 101, MAJOR = 75, MINOR = 76 };

static const struct {
    const char *name;
    int major, minor;
} cards[] = {CARDS{0}};
static const int card_count = sizeof cards / sizeof cards[0] - 1;

static void misbehave_in(const char *function)
{
    while (!strcmp(function, HANGS_IN))
        pause();
    if (!strcmp(function, CRASHES_IN)) {
        signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    }
}

__attribute__((constructor)) static void on_open(void)
{
    misbehave_in("dlopen");
}

int cuInit(unsigned flags)
{
    misbehave_in(__func__);
    return flags ? INVALID_VALUE : INIT_RESULT;
}

int cuDriverGetVersion(int *version)
{
    *version = VERSION;
    return 0;
}

int cuDeviceGetCount(int *count)
{
    misbehave_in(__func__);
    *count = card_count;
    return 0;
}

int cuDeviceGet(int *card, int ordinal)
{
    *card = ordinal;
    return ordinal < card_count ? 0 : INVALID_DEVICE;
}

int cuDeviceGetName(char *name, int size, int card)
{
    snprintf(name, (size_t)size, "%s", cards[card].name);
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int card)
{
    *value = attribute == MAJOR ? cards[card].major : cards[card].minor;
    return attribute == MAJOR || attribute == MINOR ? 0 : INVALID_VALUE;
}
