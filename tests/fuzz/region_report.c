/* What a workload sends to stat about its regions, printed in each format. */
#include "base/file.h"
#include "fuzz.h"
#include "stat/printer.h"
#include <json.h>
#include <string.h>
#include <sys/mman.h>

static char *print(struct region_inbox *inbox, const struct stat_settings *settings)
{
	char *output = NULL;
	size_t size;
	FILE *out = open_memstream(&output, &size);
	struct printer printer = { { settings->format, .stream = out }, out, .settings = settings };

	REQUIRE(out && succeeded(regions_print(&printer, inbox)));
	fclose(out);
	REQUIRE(strlen(output) == size);
	return output;
}

static void check_json(struct region_inbox *inbox)
{
	AUTO_FREE char *output = print(inbox, &(struct stat_settings){ .format = FORMAT_JSON });
	struct json_tokener *parser = json_tokener_new();
	size_t rows = 0;

	json_tokener_set_flags(parser, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	for (char *rest = output, *line; *(line = strsep(&rest, "\n"));) {
		struct json_object *row = json_tokener_parse_ex(parser, line, -1);

		REQUIRE(json_object_is_type(row, json_type_object));
		/* A missing value always has a reason. */
		REQUIRE(!json_object_object_get(row, "value") !=
		        !json_object_object_get(row, "reason"));
		rows += json_object_object_get(row, "region") != NULL;
		json_object_put(row);
	}
	json_tokener_free(parser);
	REQUIRE(rows == inbox->rows.count);
}

static void check_for_terminal(struct region_inbox *inbox, enum output_format format)
{
	AUTO_FREE char *output = print(inbox, &(struct stat_settings){ .format = format });

	REQUIRE(!strchr(output, '\033'));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(region_inbox_free)
	struct region_inbox inbox = { .fd = memfd_create("report", MFD_CLOEXEC) };

	REQUIRE(succeeded(file_write_all(inbox.fd, data, size, "the report")));
	check_json(&inbox);
	check_for_terminal(&inbox, FORMAT_TABLE);
	check_for_terminal(&inbox, FORMAT_CSV);
	return 0;
}
