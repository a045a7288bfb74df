"""`make test` has ten minutes, so it samples the slow cases. `make test-all` runs them all."""

import pytest

# The limit that docs/safety.md gives for a skipped horn.
KNOCKS = pytest.mark.xfail(strict=True, reason="a tooth's turn brings the battery against a link")


def sampled(cases, *quick):
    """Parameters for a test. Those that neither are nor begin with one of `quick` are thorough."""
    rows = [case if isinstance(case, tuple) else (case,) for case in cases]
    return [
        pytest.param(*row, marks=() if row in quick or row[0] in quick else pytest.mark.thorough)
        for row in rows
    ]
