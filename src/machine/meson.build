library_sources += files(
  'access.c',
  'arch.c',
  'cpu_list.c',
  'fields.c',
  'identity.c',
  'identity_arm.c',
  'identity_s390.c',
  'machine.c',
  'pmu.c',
  'pmu_sysfs.c',
  'topology.c',
  'tracefs.c',
)
