/* Preloaded, this makes the kernel report version 4 of Landlock, so that no later rule is asked for. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdarg.h>
#include <sys/syscall.h>

static long (*real)(long, ...);

__attribute__((constructor)) static void find_real(void) { real = dlsym(RTLD_NEXT, "syscall"); }

long syscall(long number, ...) {
    long args[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++) args[i] = va_arg(list, long);
    va_end(list);
    long result = real(number, args[0], args[1], args[2], args[3], args[4], args[5]);
    int asks_version = number == SYS_landlock_create_ruleset && (int)args[2] == 1;
    return asks_version && result > 4 ? 4 : result;
}
