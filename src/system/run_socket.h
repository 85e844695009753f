// Local sockets with abstract names, which leave nothing behind and admit only this user, and the
// nameless memory that is shared through them. This needs only libc, so the agents use it too.
// Functions that return a descriptor return -1 on failure.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum socket_style { SOCKET_STREAM, SOCKET_PACKETS };

int socket_listen(const char *name, enum socket_style style);
int socket_connect(const char *name, enum socket_style style);
// Also gives the id of the process at the other end, if `pid` is not NULL.
int socket_accept(int listener, int *pid);

// Holds a thing on this host until the descriptor is closed. If another has it, errno is
// EADDRINUSE.
int socket_claim(const char *stem, const char *thing);
bool socket_is_claimed(const char *stem, const char *thing);

// New memory, which `prepare` fills in before the other end gets it. NULL on failure.
void *socket_share_memory(int connection, size_t size, void (*prepare)(void *memory));
// The memory that comes with the next packet, read-only, or NULL if it is not of this size.
const void *socket_receive_memory(int connection, size_t size);
