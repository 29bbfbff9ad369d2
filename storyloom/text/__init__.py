"""Script folding, segmentation, entities and keywords."""
