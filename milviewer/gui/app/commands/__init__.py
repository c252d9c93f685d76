"""The table of commands, its menus, and the dialogs that commands open."""
