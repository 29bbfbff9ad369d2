"""What commands, routes and pages are built from, the core's and a plugin's alike."""
