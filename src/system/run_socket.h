// Local sockets with abstract names, which leave nothing behind and admit only this user.
// Functions that return a descriptor return -1 on failure.
#pragma once

#include "base/text.h"

enum socket_style { SOCKET_STREAM, SOCKET_PACKETS };

int socket_listen(const char *name, enum socket_style style);
int socket_connect(const char *name);
// Also gives the id of the process at the other end, if `pid` is not NULL.
int socket_accept(int listener, int *pid);
// The descriptor that comes with the next packet.
int socket_receive_file(int connection);
