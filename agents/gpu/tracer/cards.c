// The cards on which the process has a context.
#include "../symbols.h"
#include "tracer.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static struct {
    int (*version)(int *);
    int (*count)(int *);
    int (*uuid)(uint8_t *, int);
    int (*primary_state)(int, unsigned *, int *);
} driver;

static int missing(void)
{
    return -1;
}

int cards_open_driver(void)
{
    // The first cuDeviceGetUuid names the card, also for a MIG instance of it.
    const struct import symbols[] = {{"cuDriverGetVersion", &driver.version},
                                     {"cuDeviceGetCount", &driver.count},
                                     {"cuDeviceGetUuid", &driver.uuid},
                                     {"cuDevicePrimaryCtxGetState", &driver.primary_state}};
    symbols_bind(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), symbols,
                 sizeof symbols / sizeof *symbols, missing);
    int version;
    return driver.version(&version) ? 0 : version;
}

void cards_note(int device)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    uint8_t uuid[sizeof *board->cards];
    if (driver.uuid(uuid, device))
        return;
    pthread_mutex_lock(&lock);
    int at = 0;
    while (at < board->card_count && memcmp(board->cards[at], uuid, sizeof uuid) != 0)
        at++;
    if (at == board->card_count && at < GPU_BOARD_CARDS) {
        memcpy(board->cards[at], uuid, sizeof uuid);
        board->card_count++;
    }
    pthread_mutex_unlock(&lock);
}

void cards_note_primary_contexts(void)
{
    int count, is_active;
    unsigned flags;
    if (driver.count(&count))
        return;
    for (int device = 0; device < count; device++)
        if (!driver.primary_state(device, &flags, &is_active) && is_active)
            cards_note(device);
}
