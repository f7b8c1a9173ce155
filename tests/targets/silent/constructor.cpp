/* C++ whose free list is built by a static object's constructor, before any call, and
   with a destructor that needs it.

   heapproof fuzz tests/targets/silent/constructor.cpp */
#include <array>
#include <heapproof/target.h>

namespace
{
class Slots
{
  public:
    Slots()
    {
        for (Slot &slot : slots)
            give(&slot);
    }

    void *take(size_t size)
    {
        if (!first_free || size > sizeof(Slot))
            return nullptr;
        Slot *slot = first_free;
        first_free = slot->next;
        return slot;
    }

    void give(void *block)
    {
        Slot *slot = static_cast<Slot *>(block);
        slot->next = first_free;
        first_free = slot;
    }

  private:
    union Slot {
        Slot *next;
        char bytes[200];
    };
    std::array<Slot, 100> slots{};
    Slot *first_free = nullptr;
};

Slots heap;

__attribute__((destructor)) void expect_a_slot_at_exit()
{
    *static_cast<volatile char *>(heap.take(1)) = 0;
}
} // namespace

void *target_malloc(size_t size)
{
    return heap.take(size);
}

void target_free(void *block)
{
    if (block)
        heap.give(block);
}
