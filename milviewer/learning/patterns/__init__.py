"""Mining patterns, finding their prototypes, and embedding bags by distance to them."""
