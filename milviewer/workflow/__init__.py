"""What a user does: extract, train, evaluate, explain, correct, save and report."""
