"""Why one candidate won: comparisons, evidence and remedies. Start at `compare`."""
