/* Lock discipline, which shows with one thread: the target's hooks and pthread mutexes are counted.
   Also the lock that lets threads share the harness. */
#ifndef SYSTEM_LOCKS_H
#define SYSTEM_LOCKS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct system;

struct locks {
    bool threads_running;
    atomic_bool harness_is_locked;
    pthread_mutex_t hook_mutex;
};

void check_locks_released(struct system *system);
void check_growth_is_locked(struct system *system);

/* A thread holds this lock at all times, except in the target. The race detector cannot see it,
   so it orders none of the target's accesses. */
void lock_harness(struct system *system);
void unlock_harness(struct system *system);

/* Tell the race detector of the order that a real program or kernel would impose. */
void hand_over(void *channel);
void take_over(void *channel);
void show_write_to_race_detector(void *word);

#endif
