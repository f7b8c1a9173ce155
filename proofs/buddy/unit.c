/* What the prover reads of the buddy allocator. */
#include "node.h"

#include "model.h"
#include "lemmas.h"
#include "annotations.h"

#include "buddy.c"
#include "pool.c"

#undef true /* or \true inside a macro would become \1 */
#include "../common/lock.h"
#include "trusted.h"
#include "contracts.h"
#include "public.h"
#include "clients.h"
