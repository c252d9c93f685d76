"""Folders of images as datasets."""
