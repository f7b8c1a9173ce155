/* Proved callers of the public calls. */
#include "clients/examples.h"
#include "clients/bridge.h"
