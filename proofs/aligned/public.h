/* What the calls of <heapproof/aligned.h> promise. model.h and contracts.h define the words. */

/*@ requires handles: Handle(aligned) && \valid_read(backing) && \separated(aligned, backing);
    terminates \true;
    assigns *aligned;
    ensures well_formed: WellFormed(aligned);
    ensures accepts: \result <==> AlignedChoice(alignment) && BackingComplete(backing);
    ensures stored: aligned->backing == *backing && aligned->alignment == (\result ? alignment : 0);
    ensures default_maximum: aligned->max == HP_ALIGNED_DEFAULT_MAX;
    ensures no_lock: aligned->lock.acquire == \null && aligned->lock.release == \null; */
bool hp_aligned_init(hp_aligned *aligned, const hp_backing *backing, size_t alignment);

/*@ requires handle: \valid(aligned);
    terminates \true;
    assigns aligned->lock;
    ensures stored: aligned->lock == lock; */
void hp_aligned_set_lock(hp_aligned *aligned, hp_lock lock);

/*@ requires handle: \valid(aligned);
    USES_LOCK;
    assigns aligned->max;
    ensures stored: aligned->max == max; */
void hp_aligned_set_max(hp_aligned *aligned, size_t max);

#define RESULT ((uintptr_t)\result)
#define BLOCK ((uintptr_t)block)

/*@ requires well_formed: WellFormed(aligned);
    USES_LOCK;
    RESIZES(0, RESULT, BYTES(size), AlignedAdmits(aligned, size)); */
void *hp_aligned_malloc(hp_aligned *aligned, size_t size);

/*@ requires well_formed: WellFormed(aligned);
    requires live: BLOCK == 0 || AlignedBlock(aligned, BLOCK);
    USES_LOCK;
    RESIZES(BLOCK, RESULT, BYTES(size), AlignedAdmits(aligned, size)); */
void *hp_aligned_realloc(hp_aligned *aligned, void *block, size_t size);

/*@ requires well_formed: WellFormed(aligned);
    requires live: BLOCK == 0 || AlignedBlock(aligned, BLOCK);
    USES_LOCK;
    assigns BACKING;
    ensures gives_back: LentInstead{Pre,Post}(OLD_START(BLOCK), 0, 0);
    ensures others_untouched: LentBytesKept{Pre,Post}(OLD_START(BLOCK)); */
void hp_aligned_free(hp_aligned *aligned, void *block);
