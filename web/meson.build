web_sources = []
