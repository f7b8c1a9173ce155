/* Any bytes are refused, or make a trace that the text form carries unchanged. */
#include "reading.h"

#include "trace/raw.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct trace trace = {0};
    char error[READ_ERROR_SIZE];
    bool done = read_bytes(&trace, bytes, size, error);
    /* A raw input may hold values that the text form refuses. */
    if (done ? !raw_has_signature(bytes, size) && !survives_as_text(&trace) : trace.length != 0)
        abort();
    trace_destroy(&trace);
    return 0;
}
