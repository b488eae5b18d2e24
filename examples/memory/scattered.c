/* Values orders at random. Each needs four fields, which lie on four cache lines. */
#include "next_random.h"
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#define ORDERS (1 << 18)

struct order {
	long price;
	char customer[120];
	char is_paid;
	long quantity;
	char address[116];
	int discount;
	char comment[124];
	long tax;
};

int main(int argc, char **argv)
{
	long steps = (long)(3e7 * (argc > 1 ? strtod(argv[1], NULL) : 1));
	struct order *orders = calloc(ORDERS, sizeof(*orders));
	uint64_t state = 1;
	long total = 0;

	if (!orders)
		err(1, "orders");
	for (int i = 0; i < ORDERS; i++)
		orders[i] = (struct order){ .price = i, .quantity = 2, .discount = 3, .tax = 4 };
	while (steps--) {
		const struct order *order = &orders[next_random(&state) % ORDERS];

		total += order->price * order->quantity - order->discount + order->tax;
	}
	printf("%ld\n", total);
	free(orders);
	return 0;
}
