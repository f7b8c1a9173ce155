/* What the prover reads of the arena. */
#include <heapproof/arena.h>

#include "arena/vocabulary.h"

#include "arena.c"

#undef true /* or \true inside a macro would become \1 */
#include "../lock.h"
#include "arena/contracts.h"
#include "arena/clients.h"
