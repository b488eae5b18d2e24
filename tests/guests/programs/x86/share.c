/* Two threads on two CPUs. They write to neighbours in `crowded`, and to lines of their own. */
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

static volatile struct {
	long left, right;
} crowded __attribute__((aligned(64)));
static volatile long padded[2][8] __attribute__((aligned(64)));
static pthread_barrier_t turn;

static void *work(void *is_second)
{
	int cpu = is_second != NULL;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	/* The software PMU starts to step a program when it is next scheduled. */
	usleep(1000);
	for (int round = 0; round < 10; round++) {
		/* The threads stay together however the host schedules the emulator. */
		pthread_barrier_wait(&turn);
		for (int i = 0; i < 500; i++) {
			++*(cpu ? &crowded.right : &crowded.left);
			++padded[cpu][0];
		}
	}
	return NULL;
}

int main(void)
{
	pthread_t second;

	pthread_barrier_init(&turn, NULL, 2);
	if (pthread_create(&second, NULL, work, &turn))
		return 1;
	work(NULL);
	return pthread_join(second, NULL);
}
