/* The recorded program of --from, whose calls come before those of each input. */
#ifndef SEARCH_PREFIX_H
#define SEARCH_PREFIX_H

#include "trace/trace.h"

/* From the file in HEAPPROOF_FROM, if that is set. */
void read_prefix(void);

/* The input itself if there is no prefix. Otherwise valid until the next call. */
struct trace *with_prefix(struct trace *input);

#endif
