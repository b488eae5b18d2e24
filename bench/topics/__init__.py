"""One module a topic, each with `measure() -> Report`."""
