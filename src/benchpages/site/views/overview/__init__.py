"""The overview: what needs attention, the trend, and the list of benchmarks."""
