// A class whose methods are all inline, and which throws when it is full.
#include "lists.h"

#include <new>

namespace store
{
class Pool
{
  public:
    Pool(unsigned char *buffer, size_t bytes, bool is_verbose = false)
    {
        lists_start(&state, buffer, is_verbose ? 0 : bytes);
    }
    void *acquire(size_t bytes)
    {
        void *block = lists_take(&state, bytes);
        return block != nullptr ? block : throw std::bad_alloc();
    }
    void release(void *block)
    {
        lists_give(&state, block);
    }

  private:
    lists state{};
};
} // namespace store
