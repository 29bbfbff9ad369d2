"""The sub-topics of an event and websites' interests in them, from analysed pages alone."""
