"""From files and frames to clean outlines."""
