// The sanitizers' settings, compiled in because the keeper has no environment to read them from and no stderr to
// report to. The build defines LOG_PATH, and IN_NODE for the copy that Node loads.
#define EXPORTED __attribute__((visibility("default"), used))
#define COMMON "log_path=" LOG_PATH ":log_exe_name=1:external_symbolizer_path=/usr/bin/llvm-symbolizer-19"

#ifdef IN_NODE
// Node frees little at exit, and tests crash it on purpose.
#define ASAN ":detect_leaks=0:verify_asan_link_order=0"
#define SIGNALS ":handle_segv=0:handle_sigbus=0:handle_sigfpe=0"
#else
#define ASAN ""
#define SIGNALS ""
#endif

EXPORTED const char* __asan_default_options(void) { return COMMON ASAN SIGNALS; }

EXPORTED const char* __ubsan_default_options(void) { return COMMON ":print_stacktrace=1"; }

// Node is not instrumented, so its own synchronization is invisible.
EXPORTED const char* __tsan_default_options(void) {
  return COMMON ":ignore_noninstrumented_modules=1:report_thread_leaks=0:die_after_fork=0:atexit_sleep_ms=0" SIGNALS;
}

#ifndef IN_NODE
#include <sys/stat.h>

// The leak check starts a process, which a keeper cannot do once the PID namespace that it made has ended.
int __lsan_is_turned_off(void) {
  struct stat own;
  struct stat children;
  return stat("/proc/self/ns/pid", &own) != 0 || stat("/proc/self/ns/pid_for_children", &children) != 0 ||
         own.st_ino != children.st_ino;
}
#endif
