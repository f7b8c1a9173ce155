"""Takes an allocator as its project has it: picks its files, and writes the adapter if it can."""
