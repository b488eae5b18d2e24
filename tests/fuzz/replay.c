/* Stands in for libFuzzer in ordinary builds: runs a target on each file named. */
#include "base/file.h"
#include "fuzz.h"
#include <string.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		AUTO_TEXT struct text contents = { 0 };

		fprintf(stderr, "Running: %s\n", argv[i]);
		REQUIRE(succeeded(file_read(argv[i], SIZE_MAX, &contents)));

		/* A block of the exact size, so that a sanitizer sees a read past the end. */
		AUTO_FREE uint8_t *data = malloc(MAX(contents.length, 1));

		REQUIRE(data);
		memcpy(data, text_string(&contents), contents.length);
		LLVMFuzzerTestOneInput(data, contents.length);
	}
	fprintf(stderr, "Executed %d inputs\n", argc - 1);
	return 0;
}
