"""From checked files to one `Recipe`: orders the layers, types each setting, and lets the later layer win."""
