"""The 50 Hz loop and all that it runs: links, estimate, mission, supervisor and log."""
