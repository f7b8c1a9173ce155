/* Compiled twice and linked on both sides of the target, so that its thread-local objects lie
   between the marks. */
#ifdef AFTER_TARGET
_Thread_local char thread_data_after = 1, thread_zeroes_after;
#else
_Thread_local char thread_data_before = 1, thread_zeroes_before;
#endif
