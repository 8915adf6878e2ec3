"""Everything that knows about Numba. It is imported only when a kernel is not on disk."""
