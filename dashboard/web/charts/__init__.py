"""Figures for plotly.js. Colours come from the style sheet, by each trace's `meta`."""
