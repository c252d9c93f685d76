"""The inspector's zoomable picture: its viewer, its loading, its channels and its marks."""
