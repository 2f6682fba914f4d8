#include "store/util/interrupt.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "store/util/clock.h"

/* Signals belong to the process, so this state does too. */
static atomic_int arrived;
static int wake_descriptor = -1;

static _Thread_local struct interrupt_scope *innermost;

static void handle_with(void (*handler)(int))
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < ARRAY_LENGTH(signals); i++) {
        struct sigaction action;
        sigaction(signals[i], NULL, &action);
        if (action.sa_handler == SIG_IGN) /* as under nohup */
            continue;
        action = (struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART | SA_RESETHAND};
        sigaction(signals[i], &action, NULL);
    }
}

static void note_signal(int number)
{
    int saved = errno;
    arrived = number;
    eventfd_write(wake_descriptor, 1);
    errno = saved;
}

void interrupt_catch(void)
{
    if (wake_descriptor < 0)
        wake_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    handle_with(note_signal);
}

void interrupt_release(void)
{
    handle_with(SIG_DFL);
}

int interrupt_signal(void)
{
    return arrived;
}

static bool has_passed(uint64_t seconds, int64_t since)
{
    return seconds && (uint64_t)(clock_milliseconds() - since) / 1000 >= seconds;
}

static bool is_cancelled(struct interrupt_scope *scope)
{
    int64_t now = clock_milliseconds();
    if (now - scope->looked_at < INTERRUPT_POLL_MS / 2)
        return false;
    scope->looked_at = now;
    return poll(&(struct pollfd){*scope->cancel, POLLIN, 0}, 1, 0) > 0;
}

static bool check_scope(struct interrupt_scope *scope, struct error *error)
{
    if (!scope->reason && has_passed(scope->timeout, scope->entered_at))
        scope->reason = STOP_TIMED_OUT;
    if (!scope->reason && scope->cancel && is_cancelled(scope))
        scope->reason = STOP_CANCELLED;
    switch (atomic_load(&scope->reason)) {
    case STOP_NONE: break;
    case STOP_CANCELLED: return error_set(error, "stopped, since other work failed");
    case STOP_TIMED_OUT: return error_set(error, "timed out after %" PRIu64 " s", scope->timeout);
    case STOP_SILENT:
        return error_set(error, "timed out after %" PRIu64 " s of silence", scope->silence_timeout);
    }
    return true;
}

static bool is_shielded(void)
{
    for (const struct interrupt_scope *scope = innermost; scope; scope = scope->outer)
        if (scope->shielded)
            return true;
    return false;
}

static struct interrupt_scope *next_scope(const struct interrupt_scope *scope)
{
    return scope->shielded ? NULL : scope->outer;
}

bool interrupt_check(struct error *error)
{
    if (arrived && !is_shielded())
        return error_set(error, "interrupted");
    for (struct interrupt_scope *scope = innermost; scope; scope = next_scope(scope))
        if (!check_scope(scope, error))
            return false;
    return true;
}

bool interrupt_is_requested(void)
{
    AUTO_ERROR reason = {0};
    return !interrupt_check(&reason);
}

bool interrupt_check_silence(int64_t heard_at, struct error *error)
{
    for (struct interrupt_scope *scope = innermost; scope; scope = next_scope(scope))
        if (!scope->reason && has_passed(scope->silence_timeout, heard_at))
            scope->reason = STOP_SILENT;
    return interrupt_check(error);
}

int interrupt_descriptor(void)
{
    return is_shielded() ? -1 : wake_descriptor;
}

struct interrupt_scope *interrupt_enter(struct interrupt_scope *scope)
{
    scope->outer = innermost;
    scope->entered_at = clock_milliseconds();
    return innermost = scope;
}

void interrupt_leave(struct interrupt_scope **entered)
{
    innermost = (*entered)->outer;
}

void interrupt_join(struct interrupt_scope *scope)
{
    innermost = scope;
}
