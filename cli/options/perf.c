#include "options/perf.h"

#include "as_perf.h"

/*
 * Commands are separated by commas. Options are separated by spaces: each
 * is [LETTER,]NAME, with = if it takes a value, and then any that it implies.
 */
struct perf_options {
	const char *commands;
	enum {
		ACCEPTED,
		REFUSED,
		SAME_AS
	} treatment;
	const char *options;
	const char *text; /* The advice, or our name for it. */
};

#define VIEWERS "report,annotate,top"
#define READERS "report,script,annotate,diff,mem report,c2c report"
#define MEMORY_RECORDERS "mem record,c2c record"

// clang-format off
static const struct perf_options perf_options[] = {
	{ "stat", ACCEPTED, "scale metric-no-merge metric-no-threshold bpf-counters bpf-attr-map= interval-clear", NULL },
	{ "stat,top", SAME_AS, "pfm-events=", "event" },
	{ "stat", REFUSED, "b,bpf-prog", "pmukit uses no BPF, so use bpftool prog profile" },
	{ "stat", REFUSED, "no-scale", "-v shows the raw readings, and --rerun needs no scaling" },
	{ "stat", REFUSED, "metric-no-group", "--no-plan opens events as typed" },
	{ "stat", REFUSED, "T,transaction smi-cost iostat", "find the metrics with pmukit list --metrics, and give them to -M" },
	{ "stat", REFUSED, "for-each-cgroup", "repeat the events for each cgroup: -e LIST -G A -e LIST -G B" },
	{ "stat", REFUSED, "percore-show-thread", "use --per-core" },
	{ "stat", REFUSED, "record-tpebs", "pmukit samples no retirement latencies, so use perf for those" },
	{ "stat", REFUSED, "input", "give it after the word report" },

	{ "list", ACCEPTED, "d,desc debug", NULL },
	{ "list", SAME_AS, "long-desc details", "long" },
	{ "list", REFUSED, "unit cputype", "give the PMU's name as a pattern" },

	{ READERS ",top," MEMORY_RECORDERS, ACCEPTED, "v,verbose", NULL },
	{ "script," VIEWERS, ACCEPTED, "demangle demangle-kernel no-demangle-kernel addr2line= no-itrace", NULL },
	{ "report,annotate,diff", ACCEPTED, "m,modules", NULL },
	{ VIEWERS, ACCEPTED, "tui source objdump= ignore-vmlinux skip-empty", NULL },
	{ "report,top", ACCEPTED, "w,column-widths= M,disassembler-style= asm-raw no-source prefix= prefix-strip=", NULL },
	{ "report,annotate", SAME_AS, "stdio-color=always", "color" },
	{ VIEWERS, REFUSED, "gtk", "report -o FILE.html makes a page" },
	{ "annotate,diff", REFUSED, "D,dump-raw-trace", "use report -D" },
	{ "report,script,annotate", REFUSED, "itrace", "pmukit decodes no hardware traces, so use perf for those" },
	{ "report,script", REFUSED, "I,show-info", "use --header" },
	{ "report,script,top", REFUSED, "switch-on switch-off show-on-off-events", "find the times with script, and give them to report --time" },
	{ "report,script,top,c2c report", REFUSED, "stitch-lbr", "record deep stacks with --call-graph fp or dwarf" },
	{ "top", REFUSED, "raw-trace", "script prints tracepoints' fields" },
	{ "report,top", REFUSED, "ignore-callees", "use report -g caller, or edit the lines of --format folded" },
	{ "report,top", REFUSED, "branch-history", "use report -b, or script -F brstacksym" },
	{ "top", REFUSED, "group-sort-idx", "each event's own table is in its order" },
	{ "mem report", REFUSED, "U,hide-unresolved", "keep what you want with --dsos or --symbols" },

	{ "report", ACCEPTED, "disable-order no-skip-empty samples= percent-type= ns", NULL },
	{ "report", SAME_AS, "T,threads", "thread-counts" },
	{ "report", SAME_AS, "showcpuutilization", "show-cpu-utilization" },
	{ "report", REFUSED, "pretty", "-T --json has a row for each thread and event" },
	{ "report", REFUSED, "mmaps", "use script --show-mmap-events" },
	{ "report", REFUSED, "mem-mode", "use mem report" },
	{ "report", REFUSED, "socket-filter", "give the socket's CPUs to -C" },
	{ "report", REFUSED, "total-cycles", "use annotate, or script -F brstack" },
	{ "report", REFUSED, "show-ref-call-graph", "record every event with -g" },

	{ "script", ACCEPTED, "a,all-cpus max-blocks=", NULL },
	{ "script", REFUSED, "s,script g,gen-script l,list dlfilter dlarg list-dlfilters", "pmukit embeds no language, so pipe script --json to your program" },
	{ "script", REFUSED, "insn-trace call-trace call-ret-trace xed graph-function", "pmukit decodes no hardware traces, so use perf for those" },
	{ "script", REFUSED, "guest-code guestmount guestkallsyms guestmodules guestvmlinux", "record inside the guest" },
	{ "script", REFUSED, "d,debug-mode dump-unsorted-raw-trace show-round-events show-bpf-events show-namespace-events show-text-poke-events", "-D shows every record, and report --stats counts them" },
	{ "script", REFUSED, "L,Latency show-kernel-path", "choose among the fields of -F" },
	{ "script", REFUSED, "stop-bt", "use --max-stack" },
	{ "script", REFUSED, "addr-range", "use --symbols" },
	{ "script", REFUSED, "per-event-dump", "split the lines of --json by their event" },

	{ "inject", ACCEPTED, "v,verbose f,force ignore-vmlinux", NULL },
	{ "inject", REFUSED, "s,sched-stat", "use record --off-cpu, or report --wall on this file" },
	{ "inject", REFUSED, "itrace strip vm-time-correlation", "pmukit decodes no hardware traces, so use perf for those" },
	{ "inject", REFUSED, "guest-data guestmount", "record and report inside the guest" },

	{ "diff", SAME_AS, "c,compute=", "compute" },
	{ "diff", SAME_AS, "C,comms=", "comms" },
	{ "diff", SAME_AS, "o,order=", "order" },
	{ "diff", REFUSED, "F,formula", "-p shows the periods that each number comes from" },
	{ "diff", REFUSED, "cycles-hist stream", "compare the output of report -b" },

	{ "annotate", ACCEPTED, "q,quiet skip-missing l,print-line", NULL },
	{ "annotate", SAME_AS, "stdio2", "stdio" },
	{ "annotate", REFUSED, "M,disassembler-style asm-raw", "objdump -d shows other syntaxes, and the bytes" },
	{ "annotate", REFUSED, "P,full-paths prefix prefix-strip", "--symfs says where the files are" },
	{ "annotate", REFUSED, "group percent-type show-total-period", "use -n or --json" },
	{ "annotate", REFUSED, "data-type type-stat insn-stat", "use mem report --sort type,field" },

	{ "top", ACCEPTED, "children force overwrite no-bpf-event num-thread-synthesize= proc-map-timeout= m,mmap-pages=", NULL },
	{ "top", REFUSED, "K,hide_kernel_symbols U,hide_user_symbols", "give the event :u or :k" },
	{ "top", REFUSED, "f,count-filter", "use --percent-limit" },
	{ "top", REFUSED, "r,realtime", "lower -F if samples are lost" },
	{ "top", REFUSED, "D,dump-symtab", "nm lists a binary's symbols" },
	{ "top", REFUSED, "b,branch-any j,branch-filter filter fields H,hierarchy i,no-inherit inherit max-stack percentage sym-annotate all-cgroups namespaces", "use record, and then report or annotate" },

	{ "buildid-cache", ACCEPTED, "v,verbose f,force", NULL },
	{ "buildid-cache", SAME_AS, "u,update=", "add" },
	{ "buildid-cache", REFUSED, "r,remove p,purge P,purge-all", "use pmukit cache prune" },
	{ "buildid-cache", REFUSED, "k,kcore M,missing target-ns debuginfod", "record keeps what a report needs, and report names what it lacks" },

	{ "mem record", SAME_AS, "K,all-kernel", "all-kernel" },
	{ "mem record", SAME_AS, "U,all-user", "all-user" },
	{ "mem record", ACCEPTED, "f,force", NULL },
	{ "mem record", SAME_AS, "p,phys-data", "phys-data" },
	{ "c2c record", SAME_AS, "k,all-kernel", "all-kernel" },
	{ "c2c record", SAME_AS, "u,all-user", "all-user" },
	{ "c2c record", SAME_AS, "t,tid=", "tid" },
	{ MEMORY_RECORDERS, SAME_AS, "cpu=", "cpus" },
	{ MEMORY_RECORDERS, REFUSED, "e,event", "choose with --type and --ldlat, which --dry-run shows, or use record -d -W -e" },
	{ "mem report", REFUSED, "D,dump-raw-samples p,phys-data data-page-size", "use script -F +addr,+data_src,+weight,+phys_addr" },
	{ "mem report", REFUSED, "T,type-profile", "use --sort type,field" },
	{ "mem report", REFUSED, "x,field-separator q,quiet F,fields", "use --format csv" },
	{ "c2c report", SAME_AS, "c,coalesce=", "coalesce" },
	{ "c2c report", SAME_AS, "d,display=", "display" },
	{ "c2c report", ACCEPTED, "full-symbols no-source", NULL },
	{ "c2c report", REFUSED, "g,call-graph", "use report -g on the same recording" },
	{ "c2c report", REFUSED, "double-cl", "use --line-size 128" },
};

/* Under the name pmukit these letters are filters or files, for any value but perf's. */
static const struct {
	const char *command;
	char letter;
	const char *name, *values;
} disputed_letters[] = {
	{ "c2c report", 'd', "display", "lcl,rmt,tot,peer" },
	{ "c2c report", 'c', "coalesce", "pid,tid,iaddr,dso" },
	{ "diff", 'c', "compute", "delta,delta-abs,ratio,wdiff,cycles" },
	{ "diff", 'o', "order", "0,1,2,3,4,5,6,7,8,9" },
};

static const struct {
	const char *commands, *advice;
} missing_commands[] = {
	{ "trace,ftrace", "use strace, or record -e 'raw_syscalls:*' and then script" },
	{ "probe", "give -e uprobe:BINARY:FUNCTION, or define the probe in tracefs" },
	{ "lock", "use record --off-cpu, and then report --wall --state lock" },
	{ "sched,timechart,kwork", "use record --off-cpu, and then report --wall --run-queue" },
	{ "kmem", "use record -e 'kmem:*' and then script" },
	{ "data", "use script --json" },
	{ "daemon", "use pmukit serve, or record --overwrite --control" },
	{ "test,check", "pmukit doctor says what works on this machine" },
	{ "config", "pmukit reads no .perfconfig, so give options" },
	{ "bench,iostat,kallsyms,kvm", "use perf for it" },
};
// clang-format on

bool comma_list_has(const char *list, const char *word, size_t length)
{
	for (size_t found; *list; list += found + (list[found] == ',')) {
		found = strcspn(list, ",");
		if (found == length && !strncmp(list, word, length))
			return true;
	}
	return false;
}

static const struct option_spec *spec_named(const struct option_spec *specs, const char *name)
{
	for (; specs->kind; specs++)
		if (!strcmp(specs->name, name))
			return specs;
	return NULL;
}

static struct pmukit_error *add_option(struct option_set *set, struct option_spec added,
                                       bool is_stronger)
{
	vector_for_each(spec, &set->specs) {
		if (spec->letter == added.letter)
			*(is_stronger ? &spec->letter : &added.letter) = 0;
		if (is_stronger && !strcmp(spec->name, added.name)) {
			added.letter = (char)(added.letter ?: spec->letter);
			added.help = added.flag == spec->flag ? spec->help : NULL;
			*spec = (struct option_spec)OPTION_ACCEPTED(0, "", NULL);
		}
	}
	return vector_push(&set->specs, added);
}

static struct pmukit_error *add_options(struct option_set *set, const struct perf_options *row,
                                        const struct option_spec *own, bool perf_wins)
{
	const struct option_spec *same =
		row->treatment == SAME_AS ? spec_named(own, row->text) : NULL;
	char *rest = arena_string(&set->arena, row->options);

	TRY_ALLOC(rest);
	while (rest) {
		char *word = strsep(&rest, " "), *equals = strchr(word, '=');
		struct option_spec spec = OPTION_REFUSED(0, NULL, row->text);

		if (row->treatment == ACCEPTED)
			spec = (struct option_spec)OPTION_ACCEPTED(0, NULL,
			                                           equals ? "VALUE" : NULL);
		if (same)
			spec = *same;
		if (equals && equals[1]) {
			spec.implied = equals + 1;
			spec.takes_next_word = true;
		}
		if (equals)
			*equals = '\0';
		spec.letter = (char)(word[1] == ',' ? *word : 0);
		spec.name = spec.letter ? word + 2 : word;
		spec.help = NULL;
		TRY(add_option(set, spec, perf_wins));
	}
	return NULL;
}

struct pmukit_error *option_set_build(struct option_set *set, const char *command,
                                      const struct option_spec *own, bool perf_wins)
{
	/* Any command may follow these two. */
	static const struct perf_options leading = { NULL, ACCEPTED,
		                                     "no-pager buildid-dir=", NULL };

	for (const struct option_spec *spec = own; spec->kind; spec++)
		TRY(vector_push(&set->specs, *spec));
	array_for_each(row, perf_options)
		if (comma_list_has(row->commands, command, strlen(command)))
			TRY(add_options(set, row, own, perf_wins));
	TRY(add_options(set, &leading, own, false));
	return vector_push(&set->specs, (struct option_spec){ 0 });
}

void option_set_free(struct option_set *set)
{
	vector_free(&set->specs);
	arena_free(&set->arena);
}

/* What follows a colon belongs to the word before it, as in wdiff:1,2. */
static bool has_only(const char *value, const char *known)
{
	for (size_t length;; value += length + 1) {
		length = strcspn(value, ",:");
		if (!comma_list_has(known, value, length))
			return false;
		if (value[length] != ',')
			return true;
	}
}

const struct option_spec *option_meant_by_value(const struct option_set *set, const char *command,
                                                int letter, const char *value)
{
	array_for_each(disputed, disputed_letters)
		if (disputed->letter == letter && !strcmp(disputed->command, command) &&
		    has_only(value, disputed->values))
			return spec_named(set->specs.items, disputed->name);
	return NULL;
}

const char *perf_command_advice(const char *name)
{
	array_for_each(missing, missing_commands)
		if (comma_list_has(missing->commands, name, strlen(name)))
			return missing->advice;
	return NULL;
}
