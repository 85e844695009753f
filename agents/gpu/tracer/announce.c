#include "tracer.h"

#include "shim/memory_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static void describe_process(struct gpu_board *fresh)
{
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    fresh->version = GPU_BOARD_VERSION;
    fresh->is_launch_blocking = blocking && strtol(blocking, NULL, 10) == 1;
    const char *const names[] = {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMI_RANK",
                                 "PMI_SIZE"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value = getenv(names[i]);
        const size_t used = strlen(fresh->rank_variables);
        if (value)
            snprintf(fresh->rank_variables + used, sizeof fresh->rank_variables - used,
                     "%s=%.20s\n", names[i], value);
    }
}

// The descriptor waits in the socket, so the program never waits for the watcher.
static bool send_file(const char *name, int file)
{
    struct sockaddr_un address = {AF_UNIX};
    const int length = snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%.100s", name);
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof file)] = {0};
    const struct msghdr message = {.msg_iov = &(struct iovec){"", 1},
                                   .msg_iovlen = 1,
                                   .msg_control = control,
                                   .msg_controllen = sizeof control};
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header = (struct cmsghdr){CMSG_LEN(sizeof file), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &file, sizeof file);
    const int watcher = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (watcher < 0)
        return false;
    struct ucred peer;
    const bool is_sent =
        !connect(watcher, (struct sockaddr *)&address,
                 (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length)) &&
        !getsockopt(watcher, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) &&
        peer.uid == geteuid() && sendmsg(watcher, &message, MSG_NOSIGNAL) == 1;
    close(watcher);
    return is_sent;
}

struct gpu_board *announce(void)
{
    const char *name = getenv(GPU_BOARD_VARIABLE);
    const int file = name ? memory_file_create("jobdoctor-gpu") : -1;
    if (file < 0)
        return NULL;
    struct gpu_board *fresh =
        ftruncate(file, sizeof *fresh)
            ? MAP_FAILED
            : mmap(NULL, sizeof *fresh, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (fresh != MAP_FAILED) {
        describe_process(fresh);
        if (!send_file(name, file)) {
            munmap(fresh, sizeof *fresh);
            fresh = MAP_FAILED;
        }
    }
    close(file);
    return fresh == MAP_FAILED ? NULL : fresh;
}
