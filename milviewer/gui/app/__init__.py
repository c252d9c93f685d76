"""The application: launch, window, actions, menus and theme."""
