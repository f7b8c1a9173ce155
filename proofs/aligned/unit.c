/* What the prover reads of the aligned allocator. */
#include "backing.h"

#include "model.h"
#include "annotations.h"

#include "aligned.c"

#undef true /* or \true inside a macro would become \1 */
#include "../common/lock.h"
#include "trusted.h"
#include "contracts.h"
#include "public.h"
#include "clients.h"
