"""Work off the window's thread: jobs, thumbnails and crops."""
