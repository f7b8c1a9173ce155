/* Records what a target does, instruction by instruction. Only a target that was compiled for this
   calls the hooks: see builder/watched.py. */
#ifndef PROGRAMS_TRIAGE_WATCH_H
#define PROGRAMS_TRIAGE_WATCH_H

#include "run/run.h"

enum action {
#define ACTION(id, name) DID_##id,
#include "programs/triage/actions.def"
};

struct event {
    enum action action;
    uint32_t site; /* a return address; programs are not position-independent, so it fits */
    size_t call;
    struct bytes bytes;
    uint64_t value; /* that a load got */
};

/* Sites differ between builds, so a finding is known by these. */
struct symptom {
    enum rule rule;
    size_t call;   /* 0 for any */
    unsigned line; /* 0 unless a sanitizer or an assertion gave it */
};

enum { MOST_EVENTS = 1 << 19, MOST_DISTINCT_EVENTS = 1 << 14 };

/* In memory that child processes share. A run ends once the symptom shows. */
struct watch {
    struct symptom symptom;
    bool keeps_log;
    size_t last_logged_call;
    size_t count, distinct_count;
    struct event log[MOST_EVENTS]; /* the latest, less those of checkers that passed */
    struct event distinct[MOST_DISTINCT_EVENTS]; /* the first of each action at each site */
    uint16_t actions_at[];                       /* by site, a bit for each action */
};

/* Runs from now on are recorded in it. */
struct watch *watch_create(void);

/* Whether a run did that since the last time of asking. */
bool take_event(struct watch *watch, const struct event *event);

/* NULL if the outcome does not have it. */
const struct finding *find_symptom(struct outcome *outcome, struct symptom symptom);

#endif
