// usage: cases single|funneled|serialized|multiple wrong|right CASE...
#include "cases.h"

int rank, size;

static struct {
    const char *name;
    void (*run)(bool wrong);
} cases[200];
static int case_count;

void case_register(const char *name, void (*run)(bool wrong))
{
    cases[case_count].name = name;
    cases[case_count++].run = run;
}

static void run_case(const char *name, bool wrong)
{
    for (int i = 0; i < case_count; i++) {
        if (!strcmp(cases[i].name, name)) {
            cases[i].run(wrong);
            return;
        }
    }
    fprintf(stderr, "there is no case %s\n", name);
    exit(64);
}

int main(int argc, char **argv)
{
    bool wrong = !strcmp(argv[2], "wrong");
    int provided, level = !strcmp(argv[1], "multiple")     ? MPI_THREAD_MULTIPLE
                          : !strcmp(argv[1], "serialized") ? MPI_THREAD_SERIALIZED
                          : !strcmp(argv[1], "funneled")   ? MPI_THREAD_FUNNELED
                                                           : MPI_THREAD_SINGLE;
    if (wrong && !strcmp(argv[3], "before_init"))
        run_case(argv[3], wrong);
    MPI_Init_thread(&argc, &argv, level, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    for (int i = 3; i < argc; i++) {
        run_case(argv[i], wrong);
        MPI_Barrier(WORLD);
    }
    MPI_Finalize();
    if (!rank)
        puts("finished");
}
