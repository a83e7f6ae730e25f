"""Measurements that anyone can rerun. docs/performance.md has the commands and the figures."""
