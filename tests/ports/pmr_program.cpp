#include <heapproof/pmr.hpp>

#include <cassert>
#include <cstdint>
#include <vector>

static hp_heap heap;
static char buffer[4096];

int main() // NOLINT(bugprone-exception-escape)
{
    hp_init_buffer(&heap, buffer, sizeof buffer);
    heapproof::heap_resource resource(heap);
    {
        std::pmr::vector<int> numbers(100, 7, &resource);
        void *aligned = resource.allocate(1, 256);
        assert(reinterpret_cast<std::uintptr_t>(aligned) % 256 == 0);
        assert(hp_usage_of(&heap).in_use > 400);
        resource.deallocate(aligned, 1, 256);
        try {
            numbers.resize(5000);
            return 1;
        } catch (const std::bad_alloc &) {
            assert(numbers.back() == 7);
        }
    }
    return hp_usage_of(&heap).in_use != 0;
}
