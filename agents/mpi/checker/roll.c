#include "checker/roll.h"

#include "system/run_socket.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static char job[256], stem[48];
static int signature = -1;

static const char *stem_of(long rank)
{
    snprintf(stem, sizeof stem, "jobdoctor-rank %ld", rank);
    return stem;
}

// PMIx names the job. PMI does not, but one process serves all its ranks on a host.
static const char *find_job_and_rank(void)
{
    const char *space = getenv("PMIX_NAMESPACE"), *file = getenv("PMI_FD");
    struct ucred server;
    if (file && !getsockopt((int)strtol(file, NULL, 10), SOL_SOCKET, SO_PEERCRED, &server,
                            &(socklen_t){sizeof server})) {
        snprintf(job, sizeof job, "%d", server.pid);
        return getenv("PMI_RANK");
    }
    snprintf(job, sizeof job, "%s", space ? space : "");
    return space ? getenv("PMIX_RANK") : NULL;
}

bool roll_sign(void)
{
    const char *rank = find_job_and_rank();
    if (rank)
        signature = socket_claim(stem_of(strtol(rank, NULL, 10)), job);
    return rank;
}

bool roll_is_complete(int ranks)
{
    while (ranks && socket_is_claimed(stem_of(ranks - 1), job))
        ranks--;
    return !ranks;
}

void roll_leave(void)
{
    if (signature >= 0)
        close(signature);
    signature = -1;
}
