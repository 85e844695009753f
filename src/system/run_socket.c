#include "system/run_socket.h"

#include <fcntl.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static socklen_t address_of(const char *name, struct sockaddr_un *address)
{
    size_t length = strnlen(name, sizeof address->sun_path - 1);
    *address = (struct sockaddr_un){AF_UNIX};
    memcpy(address->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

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

int socket_listen(const char *name, enum socket_style style)
{
    struct sockaddr_un address;
    socklen_t size = address_of(name, &address);
    int file = socket(
        AF_UNIX,
        (style == SOCKET_STREAM ? SOCK_STREAM : SOCK_SEQPACKET) | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return keep_if(file >= 0 && !bind(file, (struct sockaddr *)&address, size) &&
                       !listen(file, SOMAXCONN),
                   file);
}

int socket_connect(const char *name)
{
    struct sockaddr_un address;
    socklen_t size = address_of(name, &address);
    // On other hosts anyone may hold the name, and never answer.
    int file = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return keep_if(file >= 0 && !connect(file, (struct sockaddr *)&address, size) &&
                       is_own_user(file, NULL) && !fcntl(file, F_SETFL, 0),
                   file);
}

int socket_accept(int listener, int *pid)
{
    int file = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    return keep_if(is_own_user(file, pid), file);
}

int socket_receive_file(int connection)
{
    int file = -1;
    char byte;
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof file)];
    } control = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (recvmsg(connection, &message, MSG_CMSG_CLOEXEC) == 1 &&
        control.header.cmsg_type == SCM_RIGHTS)
        memcpy(&file, CMSG_DATA(&control.header), sizeof file);
    return file;
}
