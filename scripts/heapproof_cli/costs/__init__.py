"""What calls cost an allocator: in the worst case, and beside an earlier version."""
