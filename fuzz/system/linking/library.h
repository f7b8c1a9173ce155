/* A prebuilt library is loaded into a namespace of its own, with its own copy of libc, as if it had
   been preloaded into another program. That libc's calls to the system are then replaced, and all
   the namespace's state can be reset without touching the harness's. */
#ifndef SYSTEM_LINKING_LIBRARY_H
#define SYSTEM_LINKING_LIBRARY_H

struct replacement;

struct library {
    const struct replacement *replacements;
    int *(*errno_location)(void); /* of its libc; NULL for any other target */
};

#endif
