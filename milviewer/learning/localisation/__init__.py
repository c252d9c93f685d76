"""Where in a bag its class shows, learned from class labels and from marks."""
