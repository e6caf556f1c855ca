"""Times, as files and people spell them."""
