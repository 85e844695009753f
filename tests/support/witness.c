// An application that records what each rank was given, in the log format of support/mpi.py.
#define _GNU_SOURCE
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

int solver_version(int *version);
int omp_get_max_threads(void);
int cuInit(unsigned flags);

static const char *variable(const char *name)
{
    return getenv(name) ? getenv(name) : "";
}

int main(int argc, char **argv)
{
    FILE *log = fopen(LOG, "a"), *input = argc > 1 ? fopen(argv[1], "r") : NULL;
    int version, world = 1, threads = 1;
    char host[HOST_NAME_MAX + 1], content[64] = "";
    cpu_set_t cpus;
    struct rlimit locked;
    solver_version(&version);
    sched_getaffinity(0, sizeof cpus, &cpus);
    getrlimit(RLIMIT_MEMLOCK, &locked);
    gethostname(host, sizeof host);
    if (input && fscanf(input, "%63s", content) != 1)
        return 1;
#ifdef _OPENMP
    threads = omp_get_max_threads();
#endif
#ifdef WITH_CUDA
    cuInit(0);
#endif
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Allreduce(MPI_IN_PLACE, &world, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
#endif
    fprintf(log, "%s\37%s\37%d\37%s", host, getcwd(NULL, 0), world, variable("TOKEN"));
    fprintf(log, "\37version=%d\37cpus=%d\37threads=%d\37card=%s\37locked=%lld\37input=%s\36",
            version, CPU_COUNT(&cpus), threads, variable("CUDA_VISIBLE_DEVICES"),
            (long long)locked.rlim_cur, content);
    fclose(log);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
}
