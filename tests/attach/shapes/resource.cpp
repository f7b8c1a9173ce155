// A std::pmr::memory_resource that takes its buffer, and what it cannot serve, from another.
#include "lists.h"

#include <memory_resource>

class Resource : public std::pmr::memory_resource
{
    static constexpr size_t bytes = 1 << 14;
    memory_resource *upstream = std::pmr::get_default_resource();
    lists state{};

    static bool is_small(size_t size, size_t alignment)
    {
        return size <= size_t{STEP} * CLASSES && alignment <= STEP;
    }
    void *do_allocate(size_t size, size_t alignment) override
    {
        if (!is_small(size, alignment))
            return upstream->allocate(size, alignment);
        void *block = lists_take(&state, size);
        return block != nullptr ? block : throw std::bad_alloc();
    }
    void do_deallocate(void *block, size_t size, size_t alignment) override
    {
        if (is_small(size, alignment))
            lists_give(&state, block);
        else
            upstream->deallocate(block, size, alignment);
    }
    bool do_is_equal(const memory_resource &other) const noexcept override
    {
        return this == &other;
    }

  public:
    Resource()
    {
        lists_start(&state, upstream->allocate(bytes, STEP), bytes);
    }
};
