"""Parts, and the kernels that they are compiled into."""
