#include "checker/devices.h"

#include "checker/report.h"
#include "facts/mpi_gpu_use.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/uio.h>
#include <unistd.h>

enum memory { MEMORY_PLAIN, MEMORY_PINNED, MEMORY_ON_CARD };

uintptr_t plain_regions[REGIONS];

static struct {
    unsigned long long loads;
    const char *cuda_path, *tracer_path;
    int (*cuda_attribute)(void *value, int attribute, uintptr_t address);
    gpu_inquiry *inquire;
    bool has_other_runtime, has_cuda_transport;
} devices;

static int note_module(struct dl_phdr_info *info, size_t size, void *is_first)
{
    (void)size;
    if (*(bool *)is_first && info->dlpi_adds == devices.loads)
        return 1;
    *(bool *)is_first = false;
    devices.loads = info->dlpi_adds;
    if (module_is_among(info->dlpi_name, "libcuda.so"))
        devices.cuda_path = info->dlpi_name;
    if (module_is_among(info->dlpi_name, "jobdoctor-tracer"))
        devices.tracer_path = info->dlpi_name;
    devices.has_other_runtime |= module_is_among(info->dlpi_name, "libamdhip64 libze_loader");
    devices.has_cuda_transport |= module_is_among(info->dlpi_name, "libuct_cuda");
    return 0;
}

static void *symbol_in(const char *path, const char *name)
{
    void *library = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    return library ? dlsym(library, name) : NULL;
}

static void look_for_runtimes(void)
{
    devices.cuda_path = devices.tracer_path = NULL;
    dl_iterate_phdr(note_module, &(bool){true});
    if (!devices.cuda_attribute &&
        (devices.cuda_attribute = symbol_in(devices.cuda_path, "cuPointerGetAttribute")))
        memset(plain_regions, 0, sizeof plain_regions);
    if (!devices.inquire)
        devices.inquire = (gpu_inquiry *)symbol_in(devices.tracer_path, GPU_INQUIRY);
}

// A tracer that starts later sees the checker, and listens unasked.
void devices_prepare(void)
{
    look_for_runtimes();
    if (devices.inquire)
        devices.inquire(&(struct gpu_question){0}, &(struct gpu_answer){0});
}

// Managed memory counts as the card's. The query neither needs nor makes a context.
static enum memory ask_about(const char *address)
{
    enum { MEMORY_TYPE = 2, HOST_MEMORY = 1 };
    const uintptr_t region = (uintptr_t)address >> REGION_BITS;
    unsigned type;
    if (!devices.cuda_attribute)
        look_for_runtimes();
    if (!devices.cuda_attribute && !devices.has_other_runtime)
        plain_regions[region % REGIONS] = region;
    if (!devices.cuda_attribute || devices.cuda_attribute(&type, MEMORY_TYPE, (uintptr_t)address))
        return MEMORY_PLAIN;
    return type == HOST_MEMORY ? MEMORY_PINNED : MEMORY_ON_CARD;
}

// Each buffer is asked about when a call brings it, and stays what it is while MPI has it.
static struct {
    const char *address;
    enum memory memory;
} latest;

static enum memory memory_at(const char *address)
{
    return address == latest.address ? latest.memory : ask_about(address);
}

bool devices_hold(const char *address)
{
    char byte;
    return memory_at(address) == MEMORY_ON_CARD ||
           (devices.has_other_runtime &&
            process_vm_readv(getpid(), &(struct iovec){&byte, 1}, 1,
                             &(struct iovec){(void *)address, 1}, 1, 0) != 1);
}

// Open MPI's answer leaves out what UCX can do, and other libraries have a switch of their own.
static bool is_mpi_unaware(void)
{
    int (*query)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
    dlerror();
    if (query && query())
        return false;
    look_for_runtimes();
    if (query && !devices.has_cuda_transport &&
        !checker_sees_switch("I_MPI_OFFLOAD MPICH_GPU_SUPPORT_ENABLED MV2_USE_CUDA MVP_ENABLE_GPU "
                             "PSM2_CUDA PSM3_CUDA"))
        return true;
    report_gap("whether MPI can take the device memory that it was given", "it does not say");
    return false;
}

void devices_check_reach(struct call *call, const char *address, bool is_written)
{
    enum { IS_MANAGED = 8 };
    static bool was_asked, is_unaware;
    unsigned is_managed = 0;
    latest = (typeof(latest)){address, ask_about(address)};
    if ((was_asked && !is_unaware) || latest.memory != MEMORY_ON_CARD ||
        devices.cuda_attribute(&is_managed, IS_MANAGED, (uintptr_t)address) || is_managed)
        return;
    is_unaware = was_asked || is_mpi_unaware();
    was_asked = true;
    if (is_unaware)
        report_call(call, FAULT_MPI_DEVICE_BUFFER, NULL,
                    "its %s buffer is on the card, and MPIX_Query_cuda_support() returns 0",
                    is_written ? "receive" : "send");
    else
        report(FAULT_MPI_DEVICE_BUFFER_TRUSTED, call->site, party_here(NULL),
               "its buffer is on the card");
}

void devices_seek_race(const struct site *site, const struct data *data, bool is_written)
{
    static bool was_untraced;
    char *lowest, *highest;
    data_bounds(data, &lowest, &highest);
    if (was_untraced || memory_at(lowest) == MEMORY_PLAIN)
        return;
    if (!devices.inquire)
        look_for_runtimes();
    const struct gpu_question question = {(uintptr_t)lowest, (uintptr_t)highest, is_written,
                                          highest - lowest != data_bytes(data)};
    const char *role = is_written ? "receive" : "send";
    struct gpu_answer answer;
    was_untraced = !devices.inquire || !devices.inquire(&question, &answer);
    if (was_untraced)
        report_gap("whether copies and kernels had ended before MPI got their buffers",
                   "CUDA's calls were not traced");
    else if (answer.conflict >= CONFLICT_COPY_READS)
        report(FAULT_MPI_GPU_RACE, site, party_here(NULL),
               "%s %s the %s buffer, and nothing has waited for it since", answer.work,
               answer.conflict == CONFLICT_COPY_READS ? "reads" : "writes", role);
    else if (answer.conflict == CONFLICT_KERNEL)
        report(FAULT_MPI_GPU_RACE, site, party_here(NULL),
               "the kernel %s has the %s buffer as its output, and nothing has waited for it since",
               answer.work, role);
    else if (answer.conflict)
        report(FAULT_MPI_GPU_DOUBT, site, party_here(NULL),
               "the kernel %s has a pointer to the %s buffer, and nothing has waited for it; "
               "whether it %s that memory is not known",
               answer.work, role, is_written ? "uses" : "writes");
}
