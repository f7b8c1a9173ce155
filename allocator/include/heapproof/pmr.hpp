/* The reference heap as a std::pmr::memory_resource, for C++17. */
#ifndef HEAPPROOF_PMR_HPP
#define HEAPPROOF_PMR_HPP

#include "heap.h"

#include <memory_resource>
#include <new>

namespace heapproof
{

/* It does not own the heap, which must outlive it. If a request fails it throws std::bad_alloc,
 * or traps in a build without exceptions. */
class heap_resource final : public std::pmr::memory_resource
{
  public:
    explicit heap_resource(hp_heap &heap) noexcept : heap_(&heap) {}

  private:
    void *do_allocate(std::size_t size, std::size_t alignment) override
    {
        if (void *block = hp_memalign(heap_, alignment, size))
            return block;
#ifdef __cpp_exceptions
        throw std::bad_alloc();
#else
        __builtin_trap();
#endif
    }

    void do_deallocate(void *block, std::size_t, std::size_t) override
    {
        hp_free(heap_, block);
    }

    /* Comparing the heaps would need RTTI, which firmware often leaves out. */
    bool do_is_equal(const memory_resource &other) const noexcept override
    {
        return this == &other;
    }

    hp_heap *heap_;
};

} // namespace heapproof

#endif
