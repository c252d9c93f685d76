"""The Prototypes page: Algorithm 1, replayed."""
