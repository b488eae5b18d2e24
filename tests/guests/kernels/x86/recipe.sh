# shellcheck shell=bash disable=SC2034,SC2154
make_options=(ARCH=x86_64)
image=arch/x86/boot/bzImage

change_tree() {
	add_file soft_pmu.h arch/x86/events
	add_file soft_pmu.c arch/x86/events
	add_file soft_step.c arch/x86/events
	edit_file arch/x86/events/Makefile "\$a obj-y += soft_pmu.o soft_step.o"
	# The hooks for CPUID and MSRs are otherwise built only for Xen.
	edit_file arch/x86/Kconfig '/^config PARAVIRT_XXL$/{n;s/bool/def_bool y/}'
	# It does not link without TCP, which would take minutes to build and which no guest uses.
	edit_file net/core/Makefile 's/request_sock.o//'
}
