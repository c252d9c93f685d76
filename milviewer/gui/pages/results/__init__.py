"""How good the model is, and where it is wrong."""
