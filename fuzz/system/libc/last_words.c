#include "system/libc/last_words.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_HEARD = 1 << 20, LONGEST_LINE = 240 };

__attribute__((weak)) void __sanitizer_set_report_fd(void *file);

static int transcript = -1;

/* The file cannot grow, so a target that prints without end does not fill the memory. */
void listen_for_last_words(void)
{
    transcript = memfd_create("output", MFD_ALLOW_SEALING);
    if (ftruncate(transcript, MOST_HEARD) != 0 || fcntl(transcript, F_ADD_SEALS, F_SEAL_GROW) != 0)
        return;
    if (__sanitizer_set_report_fd != NULL)
        __sanitizer_set_report_fd((void *)(intptr_t)dup(STDERR_FILENO));
    setvbuf(stdout, NULL, _IONBF, 0);
    dup2(transcript, STDOUT_FILENO);
    dup2(transcript, STDERR_FILENO);
}

const char *last_words(void)
{
    static char text[LONGEST_LINE + 1];
    off_t end = transcript < 0 ? 0 : lseek(transcript, 0, SEEK_CUR);
    off_t start = end > LONGEST_LINE ? end - LONGEST_LINE : 0;
    bool is_whole = end > 0 && end < MOST_HEARD / 2; /* beyond, a write may have been refused */
    ssize_t length = is_whole ? pread(transcript, text, (size_t)(end - start), start) : 0;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    text[length > 0 ? length : 0] = '\0';
    const char *line_break = strrchr(text, '\n');
    const char *line = line_break == NULL ? text : line_break + 1;
    return line + strspn(line, " \t");
}
