#include "run/workload.h"

#include "base/clock.h"
#include "count/file_limit.h"
#include "count/task.h"
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* After SIGTERM. Until the notice, a signal that came twice is not taken for insisting. */
#define SECONDS_UNTIL_NOTICE 1
#define SECONDS_FROM_NOTICE_TO_KILL 5

enum shell_status {
	CANNOT_START = 125,
	CANNOT_EXECUTE = 126,
	NOT_FOUND = 127,
	KILLED_BY_SIGNAL = 128
};

struct pmukit_error *supervisor_start(struct supervisor *supervisor)
{
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGQUIT);
	sigaddset(&signals, SIGTERM);
	if (supervisor->takes_requests)
		sigaddset(&signals, SIGUSR2);
	/* A blocked signal is queued even if it is ignored, which would undo nohup. */
	sigaction(SIGHUP, NULL, &hangup);
	if (hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	supervisor->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (supervisor->signal_fd < 0)
		return error_system(errno, "cannot watch for signals");
	/* A closed output and `ulimit -f` become errors, so the workload is not left behind. */
	sigaddset(&signals, SIGPIPE);
	sigaddset(&signals, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &signals, &supervisor->original_mask);
	/* With SIGCHLD ignored the kernel would discard the workload's status. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL },
	          &supervisor->original_child_action);
	return file_limit_raise(&supervisor->original_file_limit);
}

void supervisor_free(struct supervisor *supervisor)
{
	close_at(&supervisor->signal_fd);
}

static struct pmukit_error *collect(struct workload *workload)
{
	struct rusage usage;
	int status, number;
	pid_t ended;

	/*
	 * Under compare, or as a container's first process, this one adopts the workload's daemons.
	 * One that stayed a zombie would hold up the script that stops it.
	 */
	do
		ended = wait4(-1, &status, WNOHANG, &usage);
	while (ended > 0 && ended != workload->pid);
	if (ended <= 0)
		return ended ? error_system(errno, "cannot wait for the workload") : NULL;
	workload->pid = 0;
	workload->usage = usage;
	workload->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	workload->status =
		workload->signal ? KILLED_BY_SIGNAL + workload->signal : WEXITSTATUS(status);
	if (recv(workload->channel, &number, sizeof(number), MSG_DONTWAIT) == sizeof(number))
		workload->exec_errno = number;
	return NULL;
}

/* The terminal sends its keys' signals to the whole foreground group. */
static bool workload_got_it_too(const struct signalfd_siginfo *signal, int pid)
{
	return signal->ssi_code == SI_KERNEL && signal->ssi_signo != SIGHUP &&
	       getpgid(pid) == getpgrp();
}

/* A shell that is killed would leave its pipeline running. */
static void signal_family(const struct workload *workload, int number)
{
	AUTO_VECTOR struct task_ids family = { 0 };

	pmukit_error_free(vector_push(&family, workload->pid) ?: task_add_descendants(&family));
	if (!family.count)
		kill(workload->pid, number);
	vector_for_each(pid, &family)
		kill(*pid, number);
	/* A stopped process acts on nothing else. */
	vector_for_each(pid, &family)
		kill(*pid, SIGCONT);
}

static void send_sigterm_once(struct workload *workload)
{
	if (!workload->was_sent_sigterm)
		signal_family(workload, SIGTERM);
	workload->was_sent_sigterm = true;
}

struct pmukit_error *supervisor_poll(struct supervisor *supervisor, struct workload *workload)
{
	struct signalfd_siginfo signal;

	while (read(supervisor->signal_fd, &signal, sizeof(signal)) == sizeof(signal)) {
		supervisor->has_request |= signal.ssi_signo == SIGUSR2;
		if (signal.ssi_signo == SIGCHLD || signal.ssi_signo == SIGUSR2)
			continue;
		supervisor->interruption = (int)signal.ssi_signo;
		if (!workload->pid || workload_got_it_too(&signal, workload->pid))
			continue;
		if (signal.ssi_signo == SIGTERM)
			send_sigterm_once(workload);
		else
			kill(workload->pid, supervisor->interruption);
	}
	return workload->pid ? collect(workload) : NULL;
}

int supervisor_report_early_stop(const struct supervisor *supervisor)
{
	if (supervisor->notify)
		supervisor->notify("stopped before the start: %s",
		                   strsignal(supervisor->interruption));
	return KILLED_BY_SIGNAL + supervisor->interruption;
}

int workload_exec_status(int number)
{
	return number == ENOENT ? NOT_FOUND : CANNOT_EXECUTE;
}

static _Noreturn void run_child(const struct supervisor *supervisor, int channel, char **argv)
{
	char word;

	sigaction(SIGCHLD, &supervisor->original_child_action, NULL);
	setrlimit(RLIMIT_NOFILE, &supervisor->original_file_limit);
	for (int i = 0; i < (int)ARRAY_SIZE(supervisor->streams); i++)
		if (supervisor->streams[i] && dup2(supervisor->streams[i], i) < 0)
			_exit(CANNOT_START);
	if (read(channel, &word, 1) != 1)
		_exit(CANNOT_START);
	sigprocmask(SIG_SETMASK, &supervisor->original_mask, NULL);
	execvpe(argv[0], argv, supervisor->environment ?: environ);

	int number = errno;

	send(channel, &number, sizeof(number), MSG_NOSIGNAL);
	_exit(workload_exec_status(number));
}

struct pmukit_error *workload_hold(struct workload *workload, const struct supervisor *supervisor,
                                   char **argv)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_system(errno, "cannot start %s", argv[0]);

	AUTO_CLOSE int child_end = ends[1];
	pid_t parent = getpid(), pid = fork();

	workload->name = argv[0];
	workload->channel = ends[0];
	if (pid < 0)
		return error_system(errno, "cannot start %s", argv[0]);
	if (!pid) {
		close(ends[0]);
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		/* It may have died before that. In a pid namespace of our own it shows as 0. */
		if (getppid() != parent && getppid() != 0)
			_exit(CANNOT_START);
		run_child(supervisor, child_end, argv);
	}
	workload->pid = pid;
	return NULL;
}

struct pmukit_error *workload_release(struct workload *workload)
{
	if (send(workload->channel, "", 1, MSG_NOSIGNAL) < 0)
		return error_system(errno, "cannot start %s", workload->name);
	workload->is_released = true;
	return NULL;
}

int workload_await_exec(const struct workload *workload)
{
	int number;

	return recv(workload->channel, &number, sizeof(number), MSG_PEEK) == sizeof(number) ? number
	                                                                                    : 0;
}

bool workload_has_started(const struct workload *workload)
{
	char byte;

	return !workload->exec_errno &&
	       recv(workload->channel, &byte, 1, MSG_PEEK | MSG_DONTWAIT) == 0;
}

static struct pmukit_error *await_news(struct workload *workload, struct supervisor *supervisor,
                                       int timeout_ms)
{
	poll(&(struct pollfd){ supervisor->signal_fd, POLLIN, 0 }, 1, timeout_ms);
	return supervisor_poll(supervisor, workload);
}

/* Waits for the workload's end, or if `yields`, for a further signal to stop. */
static struct pmukit_error *await_end(struct workload *workload, struct supervisor *supervisor,
                                      int seconds, bool yields)
{
	uint64_t now = monotonic_time(), deadline = now + (uint64_t)seconds * SECOND;
	int earlier = supervisor->interruption;
	struct pmukit_error *error = NULL;

	supervisor->interruption = 0;
	while (!error && workload->pid && now < deadline && !(yields && supervisor->interruption)) {
		error = await_news(workload, supervisor, (int)((deadline - now) / MILLISECOND) + 1);
		now = monotonic_time();
	}
	supervisor->interruption = supervisor->interruption ?: earlier;
	return error;
}

struct pmukit_error *workload_await_end(struct workload *workload, struct supervisor *supervisor)
{
	return await_end(workload, supervisor, SECONDS_UNTIL_NOTICE, false);
}

static struct pmukit_error *ask_to_end(struct workload *workload, struct supervisor *supervisor)
{
	send_sigterm_once(workload);
	TRY(workload_await_end(workload, supervisor));
	if (!workload->pid)
		return NULL;
	if (supervisor->notify)
		supervisor->notify(
			"%s still runs after SIGTERM; it is killed in %d s, or at Ctrl-C",
			workload->name, SECONDS_FROM_NOTICE_TO_KILL);
	return await_end(workload, supervisor, SECONDS_FROM_NOTICE_TO_KILL, true);
}

struct pmukit_error *workload_terminate(struct workload *workload, struct supervisor *supervisor)
{
	if (workload->pid)
		TRY(ask_to_end(workload, supervisor));
	if (workload->pid)
		signal_family(workload, SIGKILL);
	while (workload->pid)
		TRY(await_news(workload, supervisor, -1));
	return NULL;
}

void workload_free(struct workload *workload)
{
	close_at(&workload->channel);
	if (workload->pid && kill(workload->pid, SIGKILL) == 0)
		waitpid(workload->pid, NULL, 0);
}
