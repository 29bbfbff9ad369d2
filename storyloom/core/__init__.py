"""What a plugin is handed: the settings, the store, search and adding pages."""
