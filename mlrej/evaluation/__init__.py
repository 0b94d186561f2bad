"""How good decisions are: metrics, curves and bounds."""
