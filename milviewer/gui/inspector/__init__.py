"""The panel that shows one image large, and says why it got its class."""
