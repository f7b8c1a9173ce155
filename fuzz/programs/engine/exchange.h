/* A file through which workers pass inputs to one another. AFL++ itself looks at their queues once
   a minute at most. */
#ifndef PROGRAMS_ENGINE_EXCHANGE_H
#define PROGRAMS_ENGINE_EXCHANGE_H

#include "trace/raw.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct message {
    struct {
        pid_t sender;
        uint32_t size;
    } header;
    uint8_t bytes[RAW_MAX_SIZE];
};

/* Negative if the engine runs outside a campaign. */
static inline int open_exchange(void)
{
    const char *path = getenv("HEAPPROOF_EXCHANGE");
    return path == NULL ? -1 : open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
}

/* In one write, so that messages do not mix. */
static inline void send_message(int exchange, struct message *message, size_t size)
{
    message->header.sender = getpid();
    message->header.size = (uint32_t)size;
    write(exchange, message, sizeof message->header + size);
}

/* The next from another process. False also for one that is still being written. */
static inline bool receive_message(int exchange, off_t *position, struct message *message)
{
    do {
        ssize_t length = pread(exchange, message, sizeof *message, *position);
        if (length < 0 || (uint64_t)length < sizeof message->header + message->header.size)
            return false;
        *position += (off_t)(sizeof message->header + message->header.size);
    } while (message->header.sender == getpid());
    return true;
}

#endif
