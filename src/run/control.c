#include "run/control.h"

#include "base/scan.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* Opened both ways, it neither waits for the other side nor ends when a writer leaves. */
static struct pmukit_error *open_fifo(const char *path, int *fd)
{
	struct stat status;

	if (stat(path, &status) == 0 && !S_ISFIFO(status.st_mode))
		return error_new(PMUKIT_INVALID,
		                 "--control: %s is not a FIFO; make one with mkfifo", path);
	*fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return *fd < 0 ? error_system(errno, "--control: cannot open %s", path) : NULL;
}

static struct pmukit_error *copy_descriptor(const char *word, int *fd)
{
	int given;

	if (!parse_int(word, &given))
		return error_new(PMUKIT_INVALID, "--control: '%s' is not a descriptor", word);
	*fd = fcntl(given, F_DUPFD_CLOEXEC, 0);
	return *fd < 0 ? error_system(errno, "--control: cannot use descriptor %d", given) : NULL;
}

struct pmukit_error *control_open(struct control *control, const char *spec, notifier *notify)
{
	const char *fifos = skip_prefix(spec, "fifo:"), *descriptors = skip_prefix(spec, "fd:");

	control->notify = notify;
	if (!fifos && !descriptors)
		return error_new(PMUKIT_INVALID,
		                 "--control takes fifo:CTL[,ACK] or fd:CTL[,ACK], not '%s'", spec);

	struct pmukit_error *(*open_end)(const char *, int *) = fifos ? open_fifo : copy_descriptor;
	AUTO_FREE char *copy = strdup(fifos ? fifos : descriptors);
	char *ack = copy;

	TRY_ALLOC(copy);
	TRY(open_end(strsep(&ack, ","), &control->fd));
	return ack ? open_end(ack, &control->ack_fd) : NULL;
}

void control_free(struct control *control)
{
	close_at(&control->fd);
	close_at(&control->ack_fd);
}

static enum control_command parse_command(const struct control *control, const char *word)
{
	static const char *const words[] = {
		[CONTROL_NONE] = "",           [CONTROL_ENABLE] = "enable",
		[CONTROL_DISABLE] = "disable", [CONTROL_PING] = "ping",
		[CONTROL_STOP] = "stop",       [CONTROL_SNAPSHOT] = "snapshot",
	};

	array_for_each(known, words)
		if (name_equal(word, *known))
			return (enum control_command)(known - words);
	control->notify("--control: '%s' is not enable, disable, ping, snapshot or stop", word);
	return CONTROL_NONE;
}

enum control_command control_receive(struct control *control)
{
	char byte = '\0';
	ssize_t length = read(control->fd, &byte, 1);

	if (length < 0 && errno == EAGAIN)
		return CONTROL_NONE;
	if (length <= 0) {
		close(control->fd);
		control->fd = -1;
	}
	if (byte && byte != '\n') {
		if (control->length < sizeof(control->line) - 1)
			control->line[control->length++] = byte;
		return CONTROL_NONE;
	}
	control->line[control->length] = '\0';
	control->length = 0;
	return parse_command(control, trim(control->line));
}

void control_acknowledge(const struct control *control)
{
	/* perf sends the NUL too, and its clients read five bytes. */
	static const char reply[] = "ack\n";

	if (control->ack_fd >= 0 && write(control->ack_fd, reply, sizeof(reply)) < 0)
		control->notify("--control: cannot acknowledge: %s", strerror(errno));
}
