// A session beside MPI_Init, with a higher thread level, and with work that outlives MPI_Finalize.
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>

static MPI_Comm comm;

static void *meet(void *unused)
{
    MPI_Barrier(comm);
    return unused;
}

int main(void)
{
    int one = 1, sum;
    MPI_Session session;
    MPI_Info info;
    MPI_Group group;
    MPI_Comm copy;
    MPI_Request request;
    pthread_t thread;
    MPI_Init(NULL, NULL);
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_MULTIPLE");
    MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Info_free(&info);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    pthread_create(&thread, NULL, meet, NULL);
    pthread_join(thread, NULL);
    MPI_Comm_dup(comm, &copy);
    MPI_Iallreduce(&one, &sum, 1, MPI_INT, MPI_SUM, copy, &request);
    MPI_Finalize();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    printf("%d\n", sum);
}
