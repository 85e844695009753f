#include "loader/supply.h"

static const struct {
    const char *library, *symbols;
    bool is_of_driver;
} providers[] = {
    {"libcuda.so.1", "cu[A-Z]*", true},
    {"libnvidia-ml.so.1", "nvml[A-Z]*", true},
    {"libcudart.so", "cuda[A-Z]* __cuda[A-Z]*", false},
    {"libcublasLt.so", "cublasLt[A-Z]*", false},
    {"libcublas.so", "cublas[A-Z]*", false},
    {"libcudnn.so", "cudnn[A-Z]*", false},
    {"libcufft.so", "cufft[A-Z]*", false},
    {"libcurand.so", "curand[A-Z]*", false},
    {"libcusolver.so", "cusolver[A-Z]*", false},
    {"libcusparse.so", "cusparse[A-Z]*", false},
    {"libnvrtc.so", "nvrtc[A-Z]*", false},
    {"libnccl.so", "nccl[A-Z]*", false},
};

bool supply_excuses_library(const struct process *process, struct loaded *object,
                            struct fault *fault)
{
    if (fault->kind != FAULT_LIBRARY_MISSING)
        return false;
    object->is_assumed = text_matches(object->name, process->host_supplies);
    if (object->is_assumed)
        return true;
    for (size_t i = 0; i < COUNT_OF(providers); i++) {
        if (providers[i].is_of_driver && text_equal(object->name, providers[i].library)) {
            object->is_assumed = true;
            fault->kind = FAULT_DRIVER_MISSING;
            // Files are often judged on a login node, which has no driver.
            fault->weight = process->request.must_run_here ? WEIGHT_FATAL : WEIGHT_REMARK;
        }
    }
    return false;
}

const char *supply_known_provider(const char *symbol)
{
    for (size_t i = 0; i < COUNT_OF(providers); i++)
        if (text_matches(symbol, providers[i].symbols))
            return providers[i].library;
    return NULL;
}

bool supply_excuses_symbol(const struct process *process, loaded_list absent, const char *name)
{
    const char *provider = supply_known_provider(name);
    vec_each (object, absent)
        if (text_equal((*object)->name, provider))
            return true;
    return text_matches(name, process->host_supplies);
}
