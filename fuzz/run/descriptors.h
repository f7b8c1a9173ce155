/* Closes what a sequence has opened, by whichever function. */
#ifndef RUN_DESCRIPTORS_H
#define RUN_DESCRIPTORS_H

/* Before the sequence. */
void note_descriptors(void);

void close_new_descriptors(void);

#endif
