/*
 * Looks up accounts at random. With --heap, the time goes to the allocation in `open_accounts`,
 * in `account.balance`, and not to the one in `load_rates`.
 */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define ACCOUNTS (1 << 20)
#define RATES 16

struct account {
	long id;
	char owner[48];
	long balance;
};

static struct account *open_accounts(void)
{
	struct account *accounts = calloc(ACCOUNTS, sizeof(*accounts));

	if (!accounts)
		err(1, "accounts");
	for (long i = 0; i < ACCOUNTS; i++) {
		accounts[i].id = i;
		accounts[i].balance = i % 1000;
	}
	return accounts;
}

static long *load_rates(void)
{
	long *rates = calloc(RATES, sizeof(*rates));

	if (!rates)
		err(1, "rates");
	for (long i = 0; i < RATES; i++)
		rates[i] = i + 1;
	return rates;
}

int main(int argc, char **argv)
{
	long steps = (long)(1e8 * (argc > 1 ? strtod(argv[1], NULL) : 1));
	struct account *accounts = open_accounts();
	long *rates = load_rates();
	uint64_t state = 1;
	long interest = 0;

	for (long i = 0; i < steps; i++) {
		state = state * 6364136223846793005u + 1442695040888963407u;
		const struct account *account = &accounts[(state >> 32) % ACCOUNTS];

		interest += account->balance * rates[i % RATES];
	}
	printf("%ld\n", interest);
	free(rates);
	free(accounts);
	return 0;
}
