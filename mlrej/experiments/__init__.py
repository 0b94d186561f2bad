"""Collections by methods by runs, and their tables and figures. See docs/experiments.md."""
