"""Teaching the detector a hall from its own footage, with no labels. Needs the `train` extra."""
