proto_sources = []
