"""The images and stacks that the benchmarks run on."""
