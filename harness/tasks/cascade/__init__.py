"""Cascades with hidden causes."""
