"""Scoring by what the labels are called, where there are few examples or none."""
