# The library that mem record --heap preloads.
