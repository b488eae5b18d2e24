# Programs with a known answer. They are built as users build theirs, whatever this build's options.
foreach name : [
  'pointer_chase', 'gather', 'heap_object', 'linked_list', 'hash_table', 'search_tree', 'scattered',
  'false_sharing', 'true_sharing', 'padded',
]
  executable(
    name, 'memory' / name + '.c',
    dependencies: dependency('threads'),
    override_options: ['optimization=2', 'debug=true', 'b_sanitize=none', 'b_coverage=false'],
  )
endforeach
