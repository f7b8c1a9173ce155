/* What the prover reads: the model, the sources that ship, and a contract for each function. */
//@ assigns \nothing;
void __builtin_trap(void); /* which Frama-C does not know */

#include "../common/casts.h"
#include "layout.h"
#include <heapproof/fit.h>

#include "model.h"
#include "lemmas.h"
#include "annotations.h"

#include "heap.c"
#include "settings.c"
#include "payload.c"
#include "policies.c"
#include "regions.c"
#include "trim.c"
#include "inspect.c"
#include "check.c"
#include "image.c"

#undef true /* or \true inside a macro would become \1 */
#include "../common/lock.h"
#include "trusted.h"
#include "contracts.h"
#include "public.h"
#include "clients.h"
