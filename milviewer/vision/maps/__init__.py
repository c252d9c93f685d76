"""Maps of where a class shows, fitted to the picture, and the spots in them."""
