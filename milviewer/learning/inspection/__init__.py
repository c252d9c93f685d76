"""Views of a trained model: its map, its ranked patterns and its replays."""
