/* The ghost variables, the invariant, and the words that contracts use. */
#include "model/invariant.h"
#include "model/vocabulary.h"
#include "model/health.h"
