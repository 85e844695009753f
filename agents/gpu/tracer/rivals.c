// CUPTI serves one user, and does not tell it when another asks. So the calls by which a profiler
// in the program would start are led through here, where the tracer makes way first.
#include "redirect.h"
#include "tracer.h"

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

// CUPTI shows that it is taken only if its user has subscribed.
bool rival_may_have_started(void)
{
    return cupti_count_copies() &&
           a_file_imports("cuptiActivityRegisterCallbacks", "cuptiSubscribe");
}
