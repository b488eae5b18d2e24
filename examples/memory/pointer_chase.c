/*
 * Walks a shuffled list that no cache can hold. The time goes to `nodes`, in the field of each node
 * that is read first: `node.value`.
 */
#include <stdio.h>
#include <stdlib.h>

#define NODES (1 << 20)

struct node {
	struct node *next;
	long value;
	char name[48];
};

static struct node nodes[NODES];

/* Sattolo's shuffle, which leaves one cycle through every node. */
static void link_at_random(void)
{
	for (long i = 0; i < NODES; i++)
		nodes[i] = (struct node){ .next = &nodes[i], .value = i };
	for (long i = NODES - 1; i > 0; i--) {
		struct node *other = &nodes[random() % i], *next = nodes[i].next;

		nodes[i].next = other->next;
		other->next = next;
	}
}

int main(int argc, char **argv)
{
	long steps = (long)(8e6 * (argc > 1 ? strtod(argv[1], NULL) : 1));
	struct node *node = nodes;
	long sum = 0;

	link_at_random();
	for (long i = 0; i < steps; i++) {
		sum += node->value;
		node = node->next;
	}
	printf("%ld\n", sum);
	return 0;
}
