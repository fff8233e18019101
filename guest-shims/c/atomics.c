// The engine leaves `Atomics` out where there are no threads. With one thread it needs no locks,
// and a wait is a sleep.

#include <stdatomic.h>

#define CONFIG_ATOMICS

static void sleep_for(double milliseconds);

typedef char js_cond_t, js_mutex_t, js_once_t;

#define JS_ONCE_INIT 0
#define js_once(done, start) start()
#define js_mutex_init(mutex)
#define js_mutex_lock(mutex)
#define js_mutex_unlock(mutex)
#define js_cond_init(condition)
#define js_cond_destroy(condition)
#define js_cond_signal(condition)
#define js_cond_wait(condition, mutex) sleep_for(INFINITY)
#define js_cond_timedwait(condition, mutex, nanoseconds) (sleep_for((nanoseconds) / 1e6), -1)
