"""Compiles the harness and a target into programs."""
