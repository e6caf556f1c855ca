"""Rates along transects: shorelines, calving fronts, banks and ice edges."""
