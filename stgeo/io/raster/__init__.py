"""From masks, labels and fields to outlines, and to the ground that each scene showed."""
