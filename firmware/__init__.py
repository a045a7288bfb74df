"""The spine and the wire protocol, in the subset of Python that MicroPython runs."""
