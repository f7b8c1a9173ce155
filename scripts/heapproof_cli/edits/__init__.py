"""Small edits of a target's C and C++, and a build that can switch between them."""
