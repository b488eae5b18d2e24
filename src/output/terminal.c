#include "output/terminal.h"

#include <string.h>
#include <sys/ioctl.h>

#define USUAL_WIDTH 80
#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5

struct terminal terminal_of(FILE *out, enum color_choice color)
{
	struct winsize size;

	if (ioctl(fileno(out), TIOCGWINSZ, &size))
		return (struct terminal){ .has_color = color == COLOR_ALWAYS };

	bool is_wanted = !*(getenv("NO_COLOR") ?: "") && strcmp(getenv("TERM") ?: "", "dumb") != 0;

	return (struct terminal){ size.ws_col ?: USUAL_WIDTH,
		                  color == COLOR_AUTO ? is_wanted : color == COLOR_ALWAYS };
}

const char *terminal_heat(const struct terminal *terminal, double percent)
{
	if (!terminal->has_color || percent <= WARM_PERCENT)
		return NULL;
	return percent >= HOT_PERCENT ? COLOR_RED : COLOR_GREEN;
}
