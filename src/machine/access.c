#include "machine/access.h"

#include "machine/fields.h"
#include "machine/state.h"
#include <limits.h>
#include <linux/capability.h>
#include <string.h>

#define DEFAULT_PARANOID 2

static const struct {
	const char *activity;
	int highest_level; /* The strictest perf_event_paranoid that allows it. */
} needs[] = {
	[NEED_OWN_USER_CODE] = { "measuring your own programs", 2 },
	[NEED_KERNEL] = { "measuring kernel code", 1 },
	[NEED_OTHER_TASK] = { "measuring another process", 2 },
	[NEED_SYSTEM_WIDE] = { "system-wide measurement", 0 },
};

/* The first namespace maps every id to itself. */
static bool in_user_namespace(struct machine *machine)
{
	const char *map = machine_peek(machine, "/proc/self/uid_map");

	return map && !has_suffix(map, " 4294967295");
}

static void read_access(struct machine *machine, struct access *access)
{
	AUTO_VECTOR struct field_vector status = { 0 };
	int paranoid = machine_kernel_setting(machine, "perf_event_paranoid", INT_MIN);
	uint64_t capabilities, seccomp_mode;

	pmukit_error_free(fields_read(machine, "/proc/self/status", NULL, &status));
	*access = (struct access){
		.paranoid = paranoid == INT_MIN ? DEFAULT_PARANOID : paranoid,
		.has_perf_events = paranoid != INT_MIN,
		.user_namespace = in_user_namespace(machine),
		.seccomp = fields_number(&status, "Seccomp", &seccomp_mode) && seccomp_mode,
		.nmi_watchdog = machine_kernel_setting(machine, "nmi_watchdog", 0) > 0,
	};
	if (access->user_namespace || !parse_hex(fields_text(&status, "CapEff"), &capabilities))
		return;
	access->administrator = capabilities & BIT(CAP_SYS_ADMIN);
	access->may_lock_memory = capabilities & BIT(CAP_IPC_LOCK);
	access->privileged = access->administrator || (capabilities & BIT(CAP_PERFMON));
}

/* A server asks at every refusal, so the files' text must not stay in the machine's arena. */
void access_read(struct machine *machine, struct access *access)
{
	struct machine scratch = { .root = machine->root };

	read_access(&scratch, access);
	arena_free(&scratch.arena);
}

/* Debian, Ubuntu and Android add levels above 2, which shut out all but administrators. */
static bool is_locked_down(const struct access *access)
{
	return access->paranoid > DEFAULT_PARANOID;
}

bool access_permits(const struct access *access, enum access_need need)
{
	if (is_locked_down(access))
		return access->administrator;
	return access->privileged || access->paranoid <= needs[need].highest_level;
}

static void diagnose_level(const struct access *access, enum access_need need,
                           struct diagnosis *diagnosis)
{
	text_printf(&diagnosis->cause, "kernel.perf_event_paranoid is %d, which forbids %s",
	            access->paranoid, needs[need].activity);
	if (access->user_namespace)
		text_add(&diagnosis->cause,
		         ", and capabilities inside a user namespace do not count");
	else
		text_printf(&diagnosis->cause, " without %s",
		            is_locked_down(access) ? "CAP_SYS_ADMIN" : "CAP_PERFMON");
	text_printf(&diagnosis->fix, "%s run: sudo sysctl kernel.perf_event_paranoid=%d",
	            access->user_namespace ? "on the host," : "get that capability, or",
	            needs[need].highest_level);
	if (access->seccomp)
		text_add(&diagnosis->fix,
		         " (a seccomp filter is installed too, and may also block it)");
}

void access_diagnose_seccomp(struct diagnosis *diagnosis)
{
	text_add(&diagnosis->cause,
	         "a seccomp filter is installed, and probably blocks perf_event_open");
	text_add(&diagnosis->fix, "allow that call in the filter (Docker: --cap-add PERFMON; "
	                          "systemd: SystemCallFilter=perf_event_open)");
}

void access_diagnose_denial(const struct access *access, enum access_need need,
                            struct diagnosis *diagnosis)
{
	if (!access_permits(access, need)) {
		diagnose_level(access, need, diagnosis);
	} else if (need == NEED_OTHER_TASK && !access->privileged) {
		text_add(&diagnosis->cause,
		         "only a process that you may trace can be measured, and "
		         "this one is another user's or is protected");
		text_add(&diagnosis->fix, "run as its owner, or with CAP_PERFMON");
	} else if (access->seccomp) {
		access_diagnose_seccomp(diagnosis);
	} else {
		text_printf(
			&diagnosis->cause,
			"kernel.perf_event_paranoid (%d) allows %s here, so the event needs more "
			"privilege or a security module (SELinux, AppArmor, lockdown) refused it",
			access->paranoid, needs[need].activity);
		text_add(&diagnosis->fix, access->administrator
		                                  ? "see the kernel's log"
		                                  : "run as root, or see the kernel's log");
	}
}

void access_explain_denial(const struct access *access, enum access_need need, struct text *text)
{
	AUTO_DIAGNOSIS struct diagnosis diagnosis = { 0 };

	access_diagnose_denial(access, need, &diagnosis);
	text_add_diagnosis(text, &diagnosis);
}

static const char *guest_fix(const struct cpu_identity *identity)
{
	if (identity->arch == ARCH_S390)
		return "IBM Z offers the counter facility to logical partitions, so measure in an "
		       "LPAR";
	if (strcmp(identity->hypervisor, "PowerVM") == 0)
		return "check that the kernel knows this CPU and has CONFIG_PPC_PERF_CTRS";
	if (strcmp(identity->hypervisor, "VMware") == 0)
		return "turn on the guest's virtual CPU performance counters";
	if (strcmp(identity->hypervisor, "Hyper-V") == 0)
		return "on the host, run: Set-VMProcessor NAME -Perfmon pmu";
	if (strcmp(identity->hypervisor, "Xen") == 0)
		return "boot Xen with vpmu=on, or use bare metal";
	return "turn on its virtual PMU (QEMU/KVM: -cpu host), or use an instance type that has "
	       "one";
}

void machine_diagnose_missing_pmu(struct machine *machine, struct diagnosis *diagnosis)
{
	const struct cpu_identity *identity = NULL;

	pmukit_error_free(machine_identity(machine, &identity));
	if (identity && identity->hypervisor) {
		text_printf(&diagnosis->cause,
		            "the %s%shypervisor gives this virtual machine no PMU",
		            identity->hypervisor, *identity->hypervisor ? " " : "");
		text_add(&diagnosis->fix, guest_fix(identity));
	} else if (identity && identity->arch == ARCH_S390) {
		text_add(&diagnosis->cause, "this partition may not use the counter facility");
		text_add(&diagnosis->fix,
		         "authorise the counter sets in the LPAR's activation profile");
	} else {
		text_add(&diagnosis->cause,
		         "the kernel has no PMU driver for this CPU, or firmware "
		         "or a hypervisor hides the PMU");
		text_add(&diagnosis->fix, "see: dmesg | grep -i -e pmu -e 'performance events'");
	}
}

void machine_explain_missing_pmu(struct machine *machine, struct text *text)
{
	AUTO_DIAGNOSIS struct diagnosis diagnosis = { 0 };

	machine_diagnose_missing_pmu(machine, &diagnosis);
	text_add_diagnosis(text, &diagnosis);
}
