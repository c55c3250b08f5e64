"""Turns boxes in pictures into sightings on the court."""
