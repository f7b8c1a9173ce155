/* What the prover reads of the buddy allocator: the model, the sources that ship, the contracts. */
#include "../../allocator/buddy/node.h"

#include "model.h"
#include "arithmetic.h"
#include "theorems.h"
#include "annotations.h"

#include "../../allocator/buddy/buddy.c"
#include "../../allocator/buddy/pool.c"

#undef true /* or \true inside a macro would become \1 */
#include "../lock.h"
#include "trusted.h"
#include "contracts.h"
#include "public.h"

#include "clients.h"
