"""Multi-label classification with a reject option."""
