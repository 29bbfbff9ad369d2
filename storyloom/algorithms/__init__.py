"""The mathematics: arrays in and arrays out. Nothing here knows a store, a server or a file."""
