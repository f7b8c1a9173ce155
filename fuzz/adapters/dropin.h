/* What the parts of the drop-in's adapter share. */
#ifndef ADAPTERS_DROPIN_H
#define ADAPTERS_DROPIN_H

#undef DROPIN_TARGET
#define DROPIN_TARGET        /* as it is for the drop-in's own files */
#include <../dropin/cache.h> /* beside the include folder, so --source finds its own */

#include "reference.h"

#define HAS_REAL_THREADS __has_feature(thread_sanitizer)

/* Real threads have no coverage to guide them, so one thread also plays several, by swapping its
 * cache. The one that is playing has its cache in `cache`. */
enum { ROLES = 3 };
extern struct cache waiting_roles[ROLES];
extern unsigned role;

/* dropin_rules.c */
void note_handed_out(const void *block);
void note_freed(void *block);

#endif
