/*
 * Usage: known_work N [WAY]. Loops a million times in steady(), and N times in varies(). WAY is
 * "thread", "fork" or "raw-fork" to do the latter there, "varying" to add more to N in each run,
 * "avx512" for one instruction, "again" to fork and then execute itself with "fork", or "kill" to
 * kill a child.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static long rounds;

__attribute__((noinline)) static void steady(void)
{
	for (volatile long i = 0; i < 1000000; i++)
		;
}

__attribute__((noinline)) static void *varies(void *unused)
{
	for (volatile long i = 0; i < rounds; i++)
		;
	return unused;
}

/* In the file "runs". */
static long count_run(void)
{
	int fd = open("runs", O_WRONLY | O_CREAT | O_APPEND, 0600);

	return write(fd, "", 1) == 1 ? lseek(fd, 0, SEEK_CUR) : 0;
}

static int kill_child(void)
{
	int ends[2];
	char byte;
	pid_t child = pipe(ends) ? -1 : fork();

	if (!child && write(ends[1], "", 1) == 1)
		pause();
	return child <= 0 || read(ends[0], &byte, 1) != 1 || kill(child, SIGKILL) || wait(NULL) < 0;
}

int main(int argc, char **argv)
{
	const char *way = argc > 2 ? argv[2] : "";
	pthread_t thread;

	rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	if (!strcmp(way, "varying"))
		rounds += 10000 * count_run();
#ifdef __x86_64__
	if (!strcmp(way, "avx512"))
		__asm__ volatile(".byte 0x62, 0xf1, 0x7d, 0x48, 0xef, 0xc0");
#endif
	steady();
	if (!strcmp(way, "thread"))
		return pthread_create(&thread, NULL, varies, NULL) || pthread_join(thread, NULL);
	if (!strcmp(way, "fork") && fork() > 0)
		return wait(NULL) < 0;
#ifdef SYS_fork
	if (!strcmp(way, "raw-fork") && syscall(SYS_fork) > 0)
		return wait(NULL) < 0;
#endif
	if (!strcmp(way, "again") && fork() > 0 && wait(NULL) > 0)
		return execl(argv[0], argv[0], argv[1], "fork", NULL);
	if (!strcmp(way, "kill"))
		return kill_child();
	varies(NULL);
	return 0;
}
