"""Builds, launches, watches and renders. Whatever runs per call or per input is C, in fuzz/."""
VERSION = "0.2.0"
