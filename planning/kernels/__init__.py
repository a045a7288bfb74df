"""The planner's inner loops, compiled once by numba and loaded thereafter without it."""
