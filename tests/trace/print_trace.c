/* Prints a trace of any format in the text form. */
#include "trace/read.h"
#include "trace/write.h"

#include <err.h>

int main(int count, char **arguments)
{
    struct trace trace = {0};
    char error[READ_ERROR_SIZE];
    if (count != 2)
        errx(2, "usage: print_trace TRACE");
    if (!trace_read(&trace, arguments[1], error))
        errx(2, "%s", error);
    write_trace(stdout, &trace);
    trace_destroy(&trace);
    return 0;
}
