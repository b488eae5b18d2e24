/* Searches a binary tree. The time goes to `node.key`, the first field that is read of each node.
 */
#include "next_random.h"
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#define NODES (1 << 20)

struct node {
	struct node *left, *right;
	long key, value;
	char name[32];
};

/* An odd multiplier scatters the nodes over the array. */
static struct node *make_tree(struct node *nodes, long low, long high)
{
	if (low >= high)
		return NULL;

	long middle = (low + high) / 2;
	struct node *node = &nodes[middle * 2654435761 % NODES];

	node->key = node->value = middle;
	node->left = make_tree(nodes, low, middle);
	node->right = make_tree(nodes, middle + 1, high);
	return node;
}

__attribute__((noinline)) static long search(const struct node *node, long key)
{
	while (node && node->key != key)
		node = key < node->key ? node->left : node->right;
	return node ? node->value : 0;
}

int main(int argc, char **argv)
{
	long steps = (long)(1.5e6 * (argc > 1 ? strtod(argv[1], NULL) : 1));
	struct node *nodes = calloc(NODES, sizeof(*nodes));
	uint64_t state = 1;

	if (!nodes)
		err(1, "nodes");
	for (const struct node *root = make_tree(nodes, 0, NODES); steps--;)
		state += search(root, next_random(&state) % NODES);
	printf("%lu\n", (unsigned long)state);
	free(nodes);
	return 0;
}
