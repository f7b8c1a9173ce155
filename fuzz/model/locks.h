/* Lock discipline, which shows with one thread: the target's hooks and pthread mutexes are counted. */
#ifndef MODEL_LOCKS_H
#define MODEL_LOCKS_H

void check_locks_released(void);
void check_growth_is_locked(void);

#endif
