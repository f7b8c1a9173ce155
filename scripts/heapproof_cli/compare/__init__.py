"""Measures several targets on the same traces."""
