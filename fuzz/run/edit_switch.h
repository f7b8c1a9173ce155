/* A target can be built with many small edits in it, of which at most one is on. The heapproof
   command includes this file in such a build, and numbers the edits from 1. */
#ifndef RUN_EDIT_SWITCH_H
#define RUN_EDIT_SWITCH_H

#ifdef __cplusplus
#define HEAPPROOF_CALL(call) (!__builtin_is_constant_evaluated() && (call))
extern "C" {
#else
#define HEAPPROOF_CALL(call) (call)
#endif

/* Whether one of the `count` edits from `first` on is on. It also marks them as reached. */
__attribute__((nothrow)) int heapproof_edit_is_on(unsigned first, unsigned count);
#define HEAPPROOF_ON(first, count) HEAPPROOF_CALL(heapproof_edit_is_on(first, count))

/* The same, for the edit that drops a statement. Otherwise it notes that the statement runs. */
__attribute__((nothrow)) int heapproof_edit_drops(unsigned edit, unsigned statement);
#define HEAPPROOF_DROPS(edit, statement) HEAPPROOF_CALL(heapproof_edit_drops(edit, statement))

#ifdef __cplusplus
}
#endif

#endif
