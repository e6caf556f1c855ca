"""The dockable dialog."""
