"""What the window shows: the document, its training and the selection."""
