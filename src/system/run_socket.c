#include "system/run_socket.h"

#include "system/memory_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static int keep_if(bool is_good, int file)
{
    if (!is_good && file >= 0)
        close(file);
    return is_good ? file : -1;
}

static bool is_own_user(int connection, int *pid)
{
    struct ucred peer;
    if (connection < 0 ||
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}))
        return false;
    if (pid)
        *pid = peer.pid;
    return peer.uid == geteuid();
}

enum end { END_NAMED, END_CALLING };

static int open_socket(const char *name, int type, enum end end)
{
    struct sockaddr_un address = {AF_UNIX};
    const size_t length = strnlen(name, sizeof address.sun_path - 1);
    const socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
    memcpy(address.sun_path + 1, name, length);
    const int file = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
    return keep_if(
        file >= 0 && !(end == END_NAMED ? bind : connect)(file, (struct sockaddr *)&address, size),
        file);
}

static int type_of(enum socket_style style)
{
    return style == SOCKET_STREAM ? SOCK_STREAM : SOCK_SEQPACKET;
}

int socket_listen(const char *name, enum socket_style style)
{
    const int file = open_socket(name, type_of(style) | SOCK_NONBLOCK, END_NAMED);
    return keep_if(file >= 0 && !listen(file, SOMAXCONN), file);
}

int socket_connect(const char *name, enum socket_style style)
{
    // On other hosts anyone may hold the name, and never answer.
    const int file = open_socket(name, type_of(style) | SOCK_NONBLOCK, END_CALLING);
    return keep_if(is_own_user(file, NULL) && !fcntl(file, F_SETFL, 0), file);
}

int socket_accept(int listener, int *pid)
{
    int file = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    return keep_if(is_own_user(file, pid), file);
}

// A thing's name may be longer than a socket's.
static int open_claim(const char *stem, const char *thing, enum end end)
{
    unsigned long long digest = 0;
    for (; *thing; thing++)
        digest = (digest ^ (unsigned char)*thing) * 0x100000001b3;
    char name[sizeof(struct sockaddr_un)];
    snprintf(name, sizeof name, "%s %llx", stem, digest);
    return open_socket(name, SOCK_DGRAM, end);
}

int socket_claim(const char *stem, const char *thing)
{
    return open_claim(stem, thing, END_NAMED);
}

bool socket_is_claimed(const char *stem, const char *thing)
{
    const int file = open_claim(stem, thing, END_CALLING);
    return file >= 0 && !close(file);
}

// Sends `file` with one byte or, given -1, receives one. Returns it, or -1.
static int pass_file(int connection, int file)
{
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof file)];
    } control = {
        {.cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    memcpy(CMSG_DATA(&control.header), &file, sizeof file);
    if (TEMP_FAILURE_RETRY(file < 0 ? recvmsg(connection, &message, MSG_CMSG_CLOEXEC)
                                    : sendmsg(connection, &message, MSG_NOSIGNAL)) != 1 ||
        control.header.cmsg_type != SCM_RIGHTS)
        return -1;
    memcpy(&file, CMSG_DATA(&control.header), sizeof file);
    return file;
}

void *socket_share_memory(int connection, size_t size, void (*prepare)(void *memory))
{
    // `ulimit -f` counts it as a file, and would kill the process.
    struct rlimit limit;
    if (connection < 0 || getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur < size)
        return NULL;
    const int file = memory_file_create("jobdoctor");
    if (file < 0)
        return NULL;
    void *memory = ftruncate(file, (off_t)size)
                       ? MAP_FAILED
                       : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory != MAP_FAILED) {
        madvise(memory, size, MADV_DONTDUMP);
        prepare(memory);
        if (pass_file(connection, file) < 0 && !munmap(memory, size))
            memory = MAP_FAILED;
    }
    close(file);
    return memory == MAP_FAILED ? NULL : memory;
}

const void *socket_receive_memory(int connection, size_t size)
{
    struct stat details;
    const int file = pass_file(connection, -1);
    if (file < 0)
        return NULL;
    const void *memory = !fstat(file, &details) && details.st_size == (off_t)size
                             ? mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0)
                             : MAP_FAILED;
    close(file);
    return memory == MAP_FAILED ? NULL : memory;
}
