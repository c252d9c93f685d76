"""The normal class: how unusual a bag is beside it, and when a bag fails as normal."""
