/* What the prover reads of the arena. */
#include <heapproof/arena.h>

#include "model.h"
#include "lemmas.h"
#include "../common/casts.h"

#include "arena.c"

#undef true /* or \true inside a macro would become \1 */
#include "../common/lock.h"
#include "contracts.h"
#include "public.h"
#include "clients.h"
