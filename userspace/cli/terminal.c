// SPDX-License-Identifier: Apache-2.0
#include "cli/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "view/top/keys.h"

enum {
	ESCAPE_WAIT_MS = 50, /* for the rest of a sequence, which a slow link can split */
	SIGNAL_STACK_SIZE = 64 * 1024,
};

/* The alternate screen, no cursor, and no wrapping, so that a misjudged width spoils one line. */
static const char take_screen[] = "\033[?1049h\033[?25l\033[?7l\033[H\033[2J";
static const char release_screen[] = "\033[0m\033[?7h\033[?25h\033[999;1H\033[K\033[?1049l";

/* Signal handlers need these. */
static struct {
	volatile sig_atomic_t open;
	int input;
	int changed;
	struct termios cooked;
	struct sigaction before[NSIG];
	bool hooked[NSIG];
} shared;

static void take(void)
{
	struct termios raw = shared.cooked;

	raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	raw.c_iflag &= ~(tcflag_t)IXON;
	raw.c_cc[VMIN] = 1;
	raw.c_cc[VTIME] = 0;
	tcsetattr(shared.input, TCSANOW, &raw);
	file_write_all(STDOUT_FILENO, take_screen, sizeof(take_screen) - 1);
}

static void release(void)
{
	if (!shared.open)
		return;
	tcsetattr(shared.input, TCSANOW, &shared.cooked);
	file_write_all(STDOUT_FILENO, release_screen, sizeof(release_screen) - 1);
}

static void release_at_exit(void)
{
	release();
	shared.open = false;
	log_hold(false);
}

static void on_fatal(int number)
{
	release();
	shared.open = false;
	sigaction(number, &shared.before[number], NULL);
	raise(number);
}

static void on_change(int number)
{
	const int saved = errno;

	if (number == SIGTSTP) {
		release();
		raise(SIGSTOP);
	}
	if (number == SIGCONT && shared.open)
		take();
	eventfd_write(shared.changed, 1);
	errno = saved;
}

static void hook(int number, void (*handler)(int), bool even_if_handled)
{
	const struct sigaction action = { .sa_handler = handler,
		                          .sa_flags = SA_RESTART | SA_ONSTACK };

	sigaction(number, NULL, &shared.before[number]);
	shared.hooked[number] = even_if_handled || shared.before[number].sa_handler == SIG_DFL;
	if (shared.hooked[number])
		sigaction(number, &action, NULL);
}

static void hook_signals(void)
{
	static const int crashes[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS };
	/* Where the feed handles one of these, it ends in good order by itself. */
	static const int endings[] = { SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGPIPE,
		                       SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ };
	static char spare_stack[SIGNAL_STACK_SIZE];
	stack_t stack;

	if (sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_DISABLE))
		sigaltstack(&(stack_t){ .ss_sp = spare_stack, .ss_size = sizeof(spare_stack) },
		            NULL);
	for (size_t i = 0; i < ARRAY_SIZE(crashes); i++)
		hook(crashes[i], on_fatal, true);
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		hook(endings[i], on_fatal, false);
	hook(SIGTSTP, on_change, false);
	hook(SIGCONT, on_change, true);
	hook(SIGWINCH, on_change, true);
}

void terminal_open(struct terminal *terminal)
{
	*terminal = (struct terminal){
		.input = isatty(STDIN_FILENO) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
		                              : open("/dev/tty", O_RDONLY | O_CLOEXEC),
		.changed = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
	};
	shared.input = terminal->input;
	shared.changed = terminal->changed;
	tcgetattr(shared.input, &shared.cooked);
	shared.open = true;
	log_hold(true);
	atexit(release_at_exit);
	hook_signals();
	take();
	terminal_reset(terminal);
}

static void forget_frame(struct terminal *terminal)
{
	vec_each(line, &terminal->painted)
		free(*line);
	vec_free(&terminal->painted);
}

void terminal_close(struct terminal *terminal)
{
	release_at_exit();
	for (int number = 1; number < NSIG; number++) {
		if (shared.hooked[number])
			sigaction(number, &shared.before[number], NULL);
	}
	forget_frame(terminal);
	descriptor_close(&terminal->input);
	descriptor_close(&terminal->changed);
}

/* A serial line reports no size. */
static size_t dimension(unsigned short reported, const char *variable, size_t usual)
{
	const char *text = getenv(variable);
	uint64_t value = 0;

	if (reported)
		return reported;
	return text && text_to_u64(text, &value) && value && value <= 1000 ? value : usual;
}

void terminal_reset(struct terminal *terminal)
{
	struct winsize size = { 0 };
	eventfd_t changes;

	eventfd_read(terminal->changed, &changes);
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	terminal->width = dimension(size.ws_col, "COLUMNS", 80);
	terminal->height = dimension(size.ws_row, "LINES", 24);
	forget_frame(terminal);
}

/* With the sequences that put it in its row; NULL without memory. */
static char *encode_line(const struct terminal *terminal, const struct page *frame, size_t row)
{
	struct line *line = &frame->lines.items[row];
	char *text = NULL;
	size_t length = 0;
	FILE *stream = open_memstream(&text, &length);

	if (!stream)
		return NULL;
	fprintf(stream, "\033[%zu;1H", row + 1);
	/* In the last column, erasing would take the last character too. */
	if (line_print(line, frame->style, stream) < terminal->width)
		fputs("\033[K", stream);
	fclose(stream);
	return text;
}

void terminal_paint(struct terminal *terminal, const struct page *frame)
{
	char *changes = NULL;
	size_t length = 0;
	FILE *stream = open_memstream(&changes, &length);

	if (!stream)
		return;
	for (size_t row = 0; row < frame->lines.count; row++) {
		char *text = encode_line(terminal, frame, row);
		char **shown = row < terminal->painted.count ? &terminal->painted.items[row]
		                                             : vec_push(&terminal->painted);

		if (text && (!*shown || !text_equal(*shown, text)))
			fputs(text, stream);
		free(*shown);
		*shown = text;
	}
	if (fclose(stream) == 0)
		file_write_all(STDOUT_FILENO, changes, length);
	free(changes);
}

bool terminal_read(struct terminal *terminal)
{
	const ssize_t got = read(terminal->input, terminal->typed + terminal->typed_length,
	                         sizeof(terminal->typed) - terminal->typed_length);

	if (got > 0)
		terminal->typed_length += (size_t)got;
	return got > 0 || (got < 0 && (errno == EINTR || errno == EAGAIN));
}

static bool read_more_soon(struct terminal *terminal)
{
	return terminal->typed_length < sizeof(terminal->typed) &&
	       poll(&(struct pollfd){ terminal->input, POLLIN, 0 }, 1, ESCAPE_WAIT_MS) > 0 &&
	       terminal_read(terminal);
}

bool terminal_key(struct terminal *terminal, int *key)
{
	size_t taken;

	if (!terminal->typed_length)
		return false;
	while (!(taken = key_decode(terminal->typed, terminal->typed_length, key))) {
		if (!read_more_soon(terminal)) {
			taken = terminal->typed_length;
			*key = taken == 1 ? PRESS_ESCAPE : PRESS_NONE;
			break;
		}
	}
	terminal->typed_length -= taken;
	memmove(terminal->typed, terminal->typed + taken, terminal->typed_length);
	return true;
}
