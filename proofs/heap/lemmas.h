/* Facts that need induction. */
#include "lemmas/arithmetic.h"
#include "lemmas/lists.h"
#include "lemmas/counting.h"
#include "lemmas/totals.h"
