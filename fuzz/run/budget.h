/* Ends a trace that has done its share of work, or as many lines as it may. */
#ifndef RUN_BUDGET_H
#define RUN_BUDGET_H

#include "run/run.h"

/* In the build for threads, lowers the budget of an input that uses only one thread. Such inputs
   come from the other builds through the corpus, and would take most of its time. */
void limit_lone_thread(struct trace *trace);

/* From now on. Either limit may be 0, for none. */
void start_budget(struct run *run, uint64_t work, uint64_t lines);

/* Gives the next loop its part of the work that is left. The count includes that loop. */
void budget_loop(struct run *run, size_t loops_left);

/* Lets lines run again, however many. */
void lift_budget(struct run *run);

void look_at_budget(struct run *run);

/* Counts a line that is about to run. False if the trace has ended. */
static inline bool may_take_line(struct run *run)
{
    struct position *position = &run->outcome->position;
    if (position->lines >= run->budget.next_look || counted_work >= run->budget.most_counted)
        look_at_budget(run);
    if (run->unroller.has_stopped)
        return false;
    position->lines++;
    counted_lines++;
    counted_work += WORK_PER_LINE;
    return true;
}

#endif
