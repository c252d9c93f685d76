"""The inspector's zoomable picture: its two sizes, its loading, its channels and its marks."""
