library_sources += files(
  'arena.c',
  'error.c',
  'file.c',
  'hash_slots.c',
  'installed.c',
  'intern.c',
  'notice.c',
  'radix_sort.c',
  'scan.c',
  'suggest.c',
  'text.c',
  'vector.c',
)
