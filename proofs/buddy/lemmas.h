/* Facts that need induction. */
#include "lemmas/arithmetic.h"
#include "lemmas/theorems.h"
