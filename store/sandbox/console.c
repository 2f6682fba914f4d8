#include "store/sandbox/console.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "store/format/store_path.h"
#include "store/sandbox/traced/root.h"
#include "store/util/file.h"
#include "store/util/interrupt.h"
#include "store/util/path.h"
#include "store/util/thread.h"

enum { RESIZE_MILLISECONDS = 250, CHUNK_SIZE = 4096 };

bool console_has_terminal(void)
{
    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

/* Removes what the last run made to mount things on. */
static bool clear_furniture(const struct sandbox *sandbox, struct error *error)
{
    AUTO_CLOSE int directory = -1;
    if (!file_open(AT_FDCWD, sandbox->directory, O_RDONLY | O_DIRECTORY, &directory, error))
        return false;
    VECTOR_EACH (input, sandbox->inputs) {
        AUTO_FREE char *point = path_join(SANDBOX_OUTPUTS, store_path_base_name(*input));
        if (!tree_remove(directory, point, error))
            return false;
    }
    return tree_remove(directory, TRACED_FOLDER, error);
}

/* The kernel tells the shell only if the size has changed. */
static void copy_size(int master)
{
    struct winsize size;
    if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0)
        ioctl(master, TIOCSWINSZ, &size);
}

/* Ends when the last process has closed the terminal. Keys wait in `typed` while the shell is not
 * reading, since it may be blocked on its output. */
static void *copy_both_ways(void *argument)
{
    int master = *(int *)argument, keyboard = STDIN_FILENO;
    struct file_sink screen = file_sink(STDERR_FILENO, "the terminal");
    char typed[CHUNK_SIZE], shown[CHUNK_SIZE];
    for (ssize_t count = 0, sent = 0;; copy_size(master)) {
        struct pollfd watched[] = {{master, POLLIN | (sent < count ? POLLOUT : 0), 0},
                                   {sent < count ? -1 : keyboard, POLLIN, 0}};
        poll(watched, ARRAY_LENGTH(watched), RESIZE_MILLISECONDS);
        if (watched[0].revents & ~POLLOUT) {
            AUTO_ERROR ignored = {0};
            ssize_t length = read(master, shown, sizeof shown);
            if (length > 0)
                sink_write(&screen.sink, shown, length, &ignored);
            else if (length == 0 || errno != EAGAIN)
                return NULL;
        }
        if (watched[0].revents & POLLOUT) {
            ssize_t length = write(master, typed + sent, count - sent);
            sent += length > 0 ? length : 0;
        }
        if (watched[1].revents) {
            sent = 0;
            count = read(keyboard, typed, sizeof typed);
            keyboard = count > 0 ? keyboard : -1;
        }
    }
}

static bool run_on_terminal(struct sandbox sandbox, struct sandbox_outcome *outcome,
                            struct error *error)
{
    struct termios usual;
    AUTO_CLOSE int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    char name[PATH_MAX];
    if (master < 0 || unlockpt(master) != 0 || ptsname_r(master, name, sizeof name) != 0 ||
        tcgetattr(STDIN_FILENO, &usual) != 0)
        return error_system(error, "cannot make a terminal for the shell");
    AUTO_CLOSE int terminal = -1;
    if (!file_open(AT_FDCWD, name, O_RDWR | O_NOCTTY, &terminal, error))
        return false;
    tcsetattr(terminal, TCSANOW, &usual);
    copy_size(master);

    pthread_t copier;
    if (!thread_start(&copier, copy_both_ways, &master, error))
        return false;
    /* Ctrl-C and Ctrl-Z become bytes like any other, and act on the shell's terminal. */
    struct termios raw = usual;
    cfmakeraw(&raw);
    tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
    sandbox.terminal = terminal;
    bool ran = sandbox_run(&sandbox, outcome, error);
    file_close(&terminal);
    pthread_join(copier, NULL);
    tcsetattr(STDIN_FILENO, TCSADRAIN, &usual);
    return ran;
}

bool console_run(struct sandbox sandbox, struct sandbox_outcome *outcome, struct error *error)
{
    struct file_sink output = file_sink(STDERR_FILENO, "standard error");
    sandbox.output = &output.sink;
    sandbox.timeout = sandbox.silence_timeout = 0;
    sandbox.cancel = interrupt_descriptor();
    sandbox.input = console_has_terminal() ? SANDBOX_INPUT_TERMINAL : SANDBOX_INPUT_INHERITED;
    return clear_furniture(&sandbox, error) &&
           (sandbox.input == SANDBOX_INPUT_TERMINAL ? run_on_terminal(sandbox, outcome, error)
                                                    : sandbox_run(&sandbox, outcome, error));
}
