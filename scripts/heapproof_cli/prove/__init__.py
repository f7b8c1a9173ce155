"""Runs Frama-C WP on each function, and checks that nothing escapes it."""
