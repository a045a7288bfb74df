"""The six-wheel articulated rover, as six closed loops in the Sheth-Uicker convention."""
