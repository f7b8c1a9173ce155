"""Launches and watches the engines."""
