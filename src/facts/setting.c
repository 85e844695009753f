#include "facts/setting.h"

const char setting_variable_names[] =
    "OMP_NUM_THREADS MKL_NUM_THREADS OPENBLAS_NUM_THREADS LD_PRELOAD CUDA_LAUNCH_BLOCKING "
    "CUDA_VISIBLE_DEVICES UCX_TLS UCX_NET_DEVICES FI_PROVIDER FI_TCP_IFACE NCCL_SOCKET_IFNAME "
    "NCCL_IB_DISABLE NCCL_P2P_DISABLE";

static const char *const family_names[] = {"an unknown MPI", "Open MPI 4", "Open MPI 5",
                                           "MPICH",          "Intel MPI",  NULL};

static const struct record_type mpi_record = RECORD_TYPE(
    mpi_library, FIELD(mpi_library, family, FIELD_CHOICE, .choices = family_names),
    FIELD(mpi_library, path, FIELD_TEXT, .always = true), FIELD(mpi_library, caller, FIELD_TEXT),
    FIELD(mpi_library, is_certain, FIELD_FLAG), FIELD(mpi_library, protocols, FIELD_TEXTS),
    FIELD(mpi_library, launchers, FIELD_TEXTS));

static const struct record_type interface_record = RECORD_TYPE(
    interface, FIELD(interface, name, FIELD_TEXT, .always = true),
    FIELD(interface, address, FIELD_TEXT, .always = true),
    FIELD(interface, network, FIELD_TEXT, .always = true), FIELD(interface, is_idle, FIELD_FLAG));

static const char *const role_names[] = {"library", "program", "interpreter", "input", NULL};

static const struct record_type fingerprint_record =
    RECORD_TYPE(fingerprint, FIELD(fingerprint, name, FIELD_TEXT, .always = true),
                FIELD(fingerprint, path, FIELD_TEXT, .always = true),
                FIELD(fingerprint, digest, FIELD_TEXT, .always = true),
                FIELD(fingerprint, role, FIELD_CHOICE, .choices = role_names));

const struct record_type setting_record =
    RECORD_TYPE(setting, FIELD(setting, protocols, FIELD_TEXTS),
                FIELD(setting, mpi, FIELD_RECORD, .record = &mpi_record),
                FIELD(setting, variables, FIELD_TEXTS), FIELD(setting, parameters, FIELD_TEXTS),
                FIELD(setting, fingerprints, FIELD_RECORDS, .record = &fingerprint_record),
                FIELD(setting, step_hosts, FIELD_TEXT), FIELD(setting, cpu_count, FIELD_NUMBER),
                FIELD(setting, interfaces, FIELD_RECORDS, .record = &interface_record),
                FIELD(setting, has_routes, FIELD_FLAG), FIELD(setting, rdma_device, FIELD_TEXT),
                FIELD(setting, locked_memory, FIELD_NUMBER), FIELD(setting, stack, FIELD_NUMBER),
                FIELD(setting, transports, FIELD_RECORDS, .record = &loading_record),
                FIELD(setting, driver_version, FIELD_TEXT), FIELD(setting, cards, FIELD_TEXTS));

const char *mpi_family_name(enum mpi_family family)
{
    return family_names[family];
}

enum mpi_family mpi_family_of_name(const char *soname)
{
    if (!text_starts(soname, "libmpi"))
        return MPI_UNKNOWN;
    return text_among(soname, "libmpi.so.20 libmpi.so.40")     ? MPI_OPEN_4
           : text_among(soname, "libmpi.so.12 libmpich.so.12") ? MPI_MPICH
                                                               : MPI_UNKNOWN;
}

const char *interface_variable_of(enum mpi_family family)
{
    return family == MPI_MPICH ? "UCX_NET_DEVICES" : family == MPI_INTEL ? "FI_TCP_IFACE" : NULL;
}

bool setting_suits_mpi(const struct setting *setting)
{
    // Open MPI 4 does not recognise the launcher of Open MPI 5, though both speak PMIx.
    if (setting->mpi->family == MPI_OPEN_4 && strings_contain(setting->protocols, "prte"))
        return false;
    vec_each (protocol, setting->mpi->protocols)
        if (strings_contain(setting->protocols, *protocol))
            return true;
    return false;
}

bool setting_allows(struct arena *arena, const char *list, const char *component)
{
    if (!list || !*list)
        return true;
    return strings_contain(text_words(arena, list, "^,"), component) != (list[0] == '^');
}
