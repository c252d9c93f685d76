"""Files in and out: folders, images, tables, archives and the cache."""
