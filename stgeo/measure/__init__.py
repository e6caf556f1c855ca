"""From outlines to the steps table, in ground metres."""
