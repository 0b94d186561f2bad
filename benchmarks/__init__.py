"""Measurements on real collections. Run each as `python -m benchmarks.NAME`."""
