/* Makes calls and environments from nothing. */
#ifndef MUTATOR_GENERATE_H
#define MUTATOR_GENERATE_H

#include "mutator/sizes.h"
#include "trace/raw.h"

enum { VICTIM_ANY, VICTIM_NEWEST, VICTIM_OLDEST, VICTIM_RECENT, VICTIMS };

/* A stretch of calls uses only some operations and sizes. Leaving things out reaches states that
   an even mix never does, and gets past a shallow bug to those behind it. */
struct style {
    uint8_t operations[32]; /* drawn from evenly */
    uint8_t families[8];
    uint64_t favourites[4];  /* sizes that recur, so that holes fit exactly */
    uint8_t favourite_share; /* of 8 */
    uint8_t extreme_share;   /* of 64 */
    uint8_t free_share;      /* of 16 */
    uint8_t victim;          /* which live block is freed */
    uint8_t most_live;       /* 0 for no limit */
    uint8_t threads;         /* how many take part */
    uint8_t pause_rarity;    /* a call pauses at about one scheduling point in 2^this; 0 is never */
    uint8_t pause_length;    /* and stays so for about 2^this calls */
    bool has_roles;          /* one thread frees what the others make */
};

/* The variables that hold a block at some point in a trace, oldest first. */
struct live_list {
    uint16_t variables[RAW_MAX_CALLS];
    uint32_t sizes[RAW_MAX_CALLS];
    uint32_t first, end;
};

struct style any_style(struct random *random, const struct environment *environment);

/* For a few calls: all operations and sizes, and mostly on the newest block. */
struct style wide_style(struct random *random);

uint64_t styled_size(struct random *random, const struct style *style,
                     const struct environment *environment);

/* Keeps the list up to date. A new block gets the variable trace->blocks. */
struct call any_call(struct random *random, const struct style *style, struct trace *trace,
                     struct live_list *live);

void list_add(struct live_list *live, uint32_t variable, uint64_t size);

struct environment any_environment(struct random *random);

#endif
