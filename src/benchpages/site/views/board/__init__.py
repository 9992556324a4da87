"""Boards: which series each chart has, and the chart as a small SVG file."""
