#include "engine/cli/stop.h"

#include "engine/cli/command.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_t main_thread;
static bool is_running;
static atomic_bool is_deferring;
static atomic_int deferred_signal;

/* The main thread blocks signals while it renames outputs. The kernel then picks another thread, where the
 * default action would end the process halfway; so that thread passes the signal on. */
static void stop_on_main_thread(int signal_number)
{
    if (atomic_exchange(&is_deferring, false)) {
        deferred_signal = signal_number;
        return;
    }
    if (pthread_equal(pthread_self(), main_thread))
        (void)signal(signal_number, SIG_DFL);
    pthread_kill(main_thread, signal_number);
}

/* OpenMP runtimes exit with status 1, which would say that nothing fits. */
static void fail_if_running(void)
{
    if (!is_running)
        return;
    (void)fputs("shardplan: OpenMP could not get memory or threads; try --threads 1\n", stderr);
    _exit(SP_EXIT_ERROR);
}

void sp_stop_begin(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);

    main_thread = pthread_self();
    static const int requests[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
    const struct sigaction pass_on = {.sa_handler = stop_on_main_thread, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < SP_COUNT_OF(requests); i++) {
        struct sigaction inherited; /* nohup and background jobs ignore some */
        if (sigaction(requests[i], NULL, &inherited) == 0 && inherited.sa_handler == SIG_DFL)
            sigaction(requests[i], &pass_on, NULL);
    }
    is_running = atexit(fail_if_running) == 0;
}

void sp_stop_defer(void)
{
    is_deferring = true;
}

bool sp_stop_is_requested(void)
{
    return deferred_signal != 0;
}

void sp_stop_resume(void)
{
    is_deferring = false;
    if (deferred_signal != 0)
        (void)raise(deferred_signal);
}

void sp_stop_end(void)
{
    is_running = false;
}
