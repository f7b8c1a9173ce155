"""Findings as the harness reports them: grouped, stored and shown."""
