// An allocator in C++, which takes each block from new and keeps a map of them.
#include <cstddef>
#include <map>
#include <memory>

namespace
{
constexpr std::size_t largest = 1 << 16;
std::map<void *, std::unique_ptr<std::byte[]>> blocks;
} // namespace

extern "C" void *objects_malloc(std::size_t size)
{
    if (size > largest)
        return nullptr;
    std::unique_ptr<std::byte[]> block(new std::byte[size + 1]);
    void *start = block.get();
    blocks.emplace(start, std::move(block));
    return start;
}

extern "C" void objects_free(void *block)
{
    blocks.erase(block);
}
