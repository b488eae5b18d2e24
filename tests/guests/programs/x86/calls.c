/* main and hot take turns, for about 200 instructions each, so that an interrupt often skids. */
#include <unistd.h>

#define WORK() __asm__ volatile(".rept 200\n nop\n .endr")

static __attribute__((noinline)) void hot(void)
{
	/* Even a leaf then keeps a frame. */
	__asm__ volatile("" : : "r"(__builtin_frame_address(0)));
	WORK();
}

int main(void)
{
	/* The software PMU starts to step a program when it is next scheduled. */
	usleep(1000);
	for (int i = 0; i < 150; i++) {
		WORK();
		hot();
	}
	return 0;
}
