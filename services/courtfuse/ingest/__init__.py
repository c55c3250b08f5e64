"""Reads each camera, and publishes compressed segments or ready-made boxes. It never decodes."""
