// Compiles only if the tracer's declarations agree with a real CUPTI's headers.
// KERNEL and COPY name that release's newest records.
#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>

#include TRACER_HEADER

#define SAME(own, field, real, real_field)                                                         \
    _Static_assert(offsetof(struct own, field) == offsetof(real, real_field) &&                    \
                       sizeof((struct own *)0)->field == sizeof((real *)0)->real_field,            \
                   #own "." #field)
#define EQUAL(own, real) _Static_assert((int)own == (int)real, #own)
#define SAME_TIMES(own, real)                                                                      \
    SAME(own, kind, real, kind);                                                                   \
    SAME(own, start, real, start);                                                                 \
    SAME(own, end, real, end)

SAME_TIMES(cupti_kernel, KERNEL);
SAME(cupti_kernel, name, KERNEL, name);
SAME(cupti_kernel, graph_node, KERNEL, graphNodeId);
SAME_TIMES(cupti_copy, COPY);
SAME(cupti_copy, direction, COPY, copyKind);
SAME(cupti_copy, source_memory, COPY, srcKind);
SAME(cupti_copy, target_memory, COPY, dstKind);
SAME(cupti_copy, bytes, COPY, bytes);
SAME(cupti_copy, graph_node, COPY, graphNodeId);
SAME_TIMES(cupti_copy, FILL);
SAME(cupti_copy, graph_node, FILL, graphNodeId);
SAME_TIMES(cupti_copy, PEER_COPY);
SAME_TIMES(cupti_jit, JIT);
SAME(cupti_jit, operation, JIT, jitOperationType);
SAME(cupti_call, is_exit, CUpti_CallbackData, callbackSite);
SAME(cupti_call, function, CUpti_CallbackData, functionName);
SAME(cupti_call, parameters, CUpti_CallbackData, functionParams);
SAME(cupti_call, result, CUpti_CallbackData, functionReturnValue);
SAME(cupti_call, kernel, CUpti_CallbackData, symbolName);
SAME(cupti_call, context, CUpti_CallbackData, context);
SAME(cupti_call, kept, CUpti_CallbackData, correlationData);
SAME(cupti_resource, context, CUpti_ResourceData, context);
SAME(cupti_resource, module, CUpti_ResourceData, resourceDescriptor);
SAME(cupti_module, size, CUpti_ModuleResourceData, cubinSize);
SAME(cupti_module, cubin, CUpti_ModuleResourceData, pCubin);

EQUAL(CUPTI_TAKEN, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
EQUAL(CUPTI_FORCED, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
EQUAL(1, CUPTI_API_EXIT);
EQUAL(DOMAIN_DRIVER, CUPTI_CB_DOMAIN_DRIVER_API);
EQUAL(DOMAIN_RESOURCE, CUPTI_CB_DOMAIN_RESOURCE);
EQUAL(RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
EQUAL(RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_LOADED);
EQUAL(RECORD_COPY, CUPTI_ACTIVITY_KIND_MEMCPY);
EQUAL(RECORD_FILL, CUPTI_ACTIVITY_KIND_MEMSET);
EQUAL(RECORD_KERNEL, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
EQUAL(RECORD_PEER_COPY, CUPTI_ACTIVITY_KIND_MEMCPY2);
EQUAL(RECORD_JIT, CUPTI_ACTIVITY_KIND_JIT);
EQUAL(COPY_TO_CARD, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD);
EQUAL(COPY_FROM_ARRAY, CUPTI_ACTIVITY_MEMCPY_KIND_ATOH);
EQUAL(MEMORY_PAGEABLE, CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE);
EQUAL(JIT_COMPILE, CUPTI_ACTIVITY_JIT_OPERATION_COMPILE);
_Static_assert(CUPTI_API_VERSION >= CUPTI_OLDEST && CUPTI_API_VERSION <= CUPTI_NEWEST, "version");
