/* A target can be built with many small edits in it, of which at most one is on. The heapproof
   command includes this file in such a build, and numbers the edits from 1. */
#ifndef RUN_EDIT_SWITCH_H
#define RUN_EDIT_SWITCH_H

/* Whether one of the `count` edits from `first` on is on. It also marks them as reached. */
#ifdef __cplusplus
extern "C" int heapproof_edit_is_on(unsigned first, unsigned count) __attribute__((nothrow));
#define HEAPPROOF_ON(...) (!__builtin_is_constant_evaluated() && heapproof_edit_is_on(__VA_ARGS__))
#else
int heapproof_edit_is_on(unsigned first, unsigned count);
#define HEAPPROOF_ON heapproof_edit_is_on
#endif

#endif
