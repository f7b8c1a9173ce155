"""heapproof mutants: how many small edits of an allocator a campaign notices."""
