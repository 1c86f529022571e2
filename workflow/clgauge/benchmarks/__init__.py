"""One module a benchmark, each beside a kernel of the same name in kernels/."""
