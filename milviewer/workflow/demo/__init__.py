"""The demo pictures and the 2-D teaching example."""
