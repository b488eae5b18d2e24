/* Spends its time on the loads of walk(), until it is killed or for so many rounds. */
#include <stdlib.h>

#define NODES (1 << 18)

struct node {
	struct node *next;
	long key;
	long weight;
};

long walks;
long walk(const struct node *node, long wanted);

static inline long scaled(long weight)
{
	return weight * weight + 7;
}

__attribute__((noinline)) long walk(const struct node *node, long wanted)
{
	long sum = 0;

	walks++;
	for (; node; node = node->next)
		if (node->key == wanted)
			sum += scaled(node->weight);
	return sum;
}

int main(int argc, char **argv)
{
	static struct node nodes[NODES];
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : -1, sum = 0;

	for (long i = 0, at = 0; i < NODES - 1; i++) {
		long next = (at * 1103515245 + 12345) % NODES;

		nodes[at] = (struct node){ &nodes[next], i % 3, i };
		at = next;
	}
	for (long i = 0; i != rounds; i++)
		sum |= walk(nodes, i % 3);
	return sum < 0;
}
