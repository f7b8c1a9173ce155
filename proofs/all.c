/* What the prover reads: the model, the sources that ship, and a contract for each function. */
#include "layout.h"
#include <heapproof/fit.h>

#include "model.h"
#include "vocabulary.h"
#include "health.h"
#include "lemmas/arithmetic.h"
#include "lemmas/lists.h"
#include "lemmas/counting.h"
#include "annotations.h"

#include "heap.c"
#include "init.c"
#include "inspect.c"
#include "check.c"
#include "image.c"

#undef true /* or \true inside a macro would become \1 */
#include "trusted.h"
#include "lock.h"
#include "contracts/layout.h"
#include "contracts/bins.h"
#include "contracts/policies.h"
#include "contracts/blocks.h"
#include "contracts/source.h"
#include "contracts/growth.h"
#include "contracts/heap.h"
#include "contracts/public.h"
#include "contracts/init.h"
#include "contracts/inspect.h"
#include "contracts/check.h"
#include "contracts/image.h"

#include "clients.h"
