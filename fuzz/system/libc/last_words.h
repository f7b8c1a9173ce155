/* An allocator's own assertion often prints its reason, and then calls abort or exit. */
#ifndef SYSTEM_LIBC_LAST_WORDS_H
#define SYSTEM_LIBC_LAST_WORDS_H

/* From now on, keeps what this process prints, but for the sanitizers' reports. */
void listen_for_last_words(void);

/* The last line that is not blank, or "". Valid until the next call. */
const char *last_words(void);

#endif
