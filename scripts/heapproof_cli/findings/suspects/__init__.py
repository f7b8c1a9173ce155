"""Where the fault behind a finding most likely is. docs/suspects.md gives the method."""
