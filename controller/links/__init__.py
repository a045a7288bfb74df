"""Links to the spine: one command out and one status back, each tick."""
