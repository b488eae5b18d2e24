#include "output/pager.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/wait.h>

/* Leave at once if the text fits, pass colours, and keep the text on the screen. */
#define LESS_FLAGS "FRX"
#define USUAL_PAGER "command -v less >/dev/null && exec less; exec cat"
/* The shell outlasts its pager on Ctrl-C, and shows the text itself if the pager fails. */
#define RUN_PAGER "trap exit INT QUIT; command eval \"$1\" || [ $? -gt 128 ] || exec cat"

/* The shell must not get the terminal back while the pager still reads from it. */
static void wait_then_die(int number)
{
	close(STDOUT_FILENO);
	wait(NULL);
	signal(number, SIG_DFL);
	raise(number);
}

static int spawn_reader(char *command, int input, pid_t *process)
{
	AUTO(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;

	return posix_spawn_file_actions_init(&actions)
	               ?: posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO)
	               ?: posix_spawn(process, "/bin/sh", &actions, NULL,
	                              (char *[]){ "sh", "-c", RUN_PAGER, "PAGER", command, NULL }, environ);
}

struct pmukit_error *pager_start(struct pager *pager)
{
	char *command = getenv("PAGER") ?: USUAL_PAGER;
	int ends[2];

	if (!*command || !isatty(STDOUT_FILENO))
		return NULL;
	fflush(stdout);
	setenv("LESS", LESS_FLAGS, false);
	if (pipe2(ends, O_CLOEXEC))
		return error_system(errno, "cannot start the pager");

	AUTO_CLOSE int input = ends[0];
	AUTO_CLOSE int output = ends[1];
	int terminal = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	int failure = terminal < 0 ? errno : spawn_reader(command, input, &pager->process);

	if (failure) {
		close_at(&terminal);
		return error_system(failure, "cannot start the pager");
	}
	pager->terminal = terminal;
	dup2(output, STDOUT_FILENO);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGINT, wait_then_die);
	return NULL;
}

void pager_finish(struct pager *pager)
{
	if (!pager->process)
		return;
	/* To leave before the end is not an error. */
	fflush(stdout);
	__fpurge(stdout);
	clearerr(stdout);
	dup2(pager->terminal, STDOUT_FILENO);
	close(pager->terminal);
	waitpid(pager->process, NULL, 0);
	pager->process = 0;
	signal(SIGPIPE, SIG_DFL);
	signal(SIGINT, SIG_DFL);
}
