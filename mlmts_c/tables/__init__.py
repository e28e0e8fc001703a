"""Tables of text and numbers, as people keep them, turned into collections."""
