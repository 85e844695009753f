// CUPTI serves one user, and does not tell it when another asks. So the calls by which a profiler
// in the program would start are led through here, where the tracer makes way first.
#include "redirect.h"
#include "shim/shim.h"
#include "tracer.h"

#include <execinfo.h>

#define OPENING_CALLS(X)                                                                           \
    X(cuptiSubscribe)                                                                              \
    X(cuptiSubscribe_v2)                                                                           \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivityRegisterCallbacks_v2)                                                           \
    X(cuptiActivityRegisterTimestampCallback)                                                      \
    X(cuptiActivitySetAttribute)                                                                   \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityEnableContext)                                                                  \
    X(cuptiActivityEnableHWTrace)                                                                  \
    X(cuptiProfilerInitialize)                                                                     \
    X(cuptiFinalize)

// Each takes at most four integers or pointers, which are passed in registers.
typedef int opening_call(void *, void *, void *, void *);

#define INDEX(name) AT_##name,
enum { OPENING_CALLS(INDEX) CALL_COUNT };

static struct redirection calls[CALL_COUNT];

#define STAND_IN(name)                                                                             \
    static int before_##name(void *a, void *b, void *c, void *d)                                   \
    {                                                                                              \
        tracer_withdraw("a profiler in the program took CUPTI over");                              \
        return ((opening_call *)calls[AT_##name].real)(a, b, c, d);                                \
    }
OPENING_CALLS(STAND_IN)

#define REDIRECTION(name) {#name, (void *)before_##name},
static struct redirection calls[CALL_COUNT] = {OPENING_CALLS(REDIRECTION)};

bool rivals_intercept(void)
{
    return redirect(cupti.library, calls, CALL_COUNT);
}

// CUPTI itself starts the driver, if a profiler calls it first.
bool rival_is_starting(void)
{
    enum { DEEPEST = 32 };
    void *frames[DEEPEST];
    struct module module;
    for (int depth = backtrace(frames, DEEPEST); depth--;)
        if (shim_module_at(frames[depth], &module) && module_is_among(module.path, "libcupti"))
            return true;
    return false;
}
