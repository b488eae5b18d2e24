# The compiled catalog.
