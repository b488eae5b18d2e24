/* Walks a shuffled list. The time goes to `node.next`, whose load overwrites its own address. */
#include "next_random.h"
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#define NODES (1 << 19)

struct node {
	long key;
	char name[112];
	struct node *next;
};

static struct node *make_ring(void)
{
	struct node *nodes = calloc(NODES, sizeof(*nodes));
	uint64_t state = 1;

	if (!nodes)
		err(1, "nodes");
	nodes[0].next = &nodes[0];
	for (long i = 1; i < NODES; i++) {
		struct node *before = &nodes[next_random(&state) % i];

		nodes[i].key = i;
		nodes[i].next = before->next;
		before->next = &nodes[i];
	}
	return nodes;
}

int main(int argc, char **argv)
{
	long steps = (long)(1e7 * (argc > 1 ? strtod(argv[1], NULL) : 1));
	struct node *nodes = make_ring(), *node = nodes;

	while (steps--)
		node = node->next;
	printf("%ld\n", node->key);
	free(nodes);
	return 0;
}
