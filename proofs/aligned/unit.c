/* What the prover reads of the aligned allocator. */
#include "backing.h"

#include "aligned/model.h"

#include "aligned.c"

#undef true /* or \true inside a macro would become \1 */
#include "../lock.h"
#include "aligned/trusted.h"
#include "aligned/contracts.h"
#include "aligned/clients.h"
