#include "checker/python.h"

#include <dlfcn.h>
#include <pthread.h>

// All in the stable interface since Python 3.10, and present in 3.9.
#define PYTHON_FUNCTIONS(X)                                                                        \
    X(int, Py_IsInitialized, void)                                                                 \
    X(void *, PyGILState_GetThisThreadState, void)                                                 \
    X(int, PyGILState_Ensure, void)                                                                \
    X(void, PyGILState_Release, int)                                                               \
    X(void *, PyErr_Occurred, void)                                                                \
    X(void, PyErr_Clear, void)                                                                     \
    X(void *, PyEval_GetFrame, void)                                                               \
    X(int, PyFrame_GetLineNumber, void *)                                                          \
    X(void *, PyFrame_GetCode, void *)                                                             \
    X(void *, PyObject_GetAttrString, void *, const char *)                                        \
    X(const char *, PyUnicode_AsUTF8AndSize, void *, void *)                                       \
    X(void, Py_DecRef, void *)

static struct {
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
    PYTHON_FUNCTIONS(DECLARE)
} python;

static bool is_usable;

static void find_functions(void)
{
    is_usable = true;
#define FIND(result, name, ...) is_usable &= (python.name = dlsym(RTLD_DEFAULT, #name)) != NULL;
    PYTHON_FUNCTIONS(FIND)
}

// The name is kept alive, by never giving up the reference to it.
static const char *file_of(void *frame)
{
    void *code = python.PyFrame_GetCode(frame);
    void *name = python.PyObject_GetAttrString(code, "co_filename");
    const char *file = name ? python.PyUnicode_AsUTF8AndSize(name, NULL) : NULL;
    if (!file)
        python.PyErr_Clear();
    python.Py_DecRef(code);
    return file;
}

bool python_line_now(struct python_line *line)
{
    enum { MOST_DELAYS = 20 };
    const double delay = 0.002;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static int delays; // other threads compete for the lock, and waiting would slow the program
    pthread_once(&once, find_functions);
    if (!is_usable || __atomic_load_n(&delays, __ATOMIC_RELAXED) > MOST_DELAYS ||
        !python.Py_IsInitialized() || !python.PyGILState_GetThisThreadState())
        return false;
    const double start = checker_clock();
    const int state = python.PyGILState_Ensure();
    if (checker_clock() - start > delay)
        __atomic_add_fetch(&delays, 1, __ATOMIC_RELAXED);
    void *frame = python.PyErr_Occurred() ? NULL : python.PyEval_GetFrame();
    *line = (struct python_line){frame ? file_of(frame) : NULL,
                                 frame ? python.PyFrame_GetLineNumber(frame) : 0};
    python.PyGILState_Release(state);
    return line->file && line->line > 0;
}
