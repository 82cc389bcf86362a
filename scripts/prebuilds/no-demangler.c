// Keeps the C++ library's demangler, 140 KB of each binary, from being linked. All that it would do is spell out the
// type of an uncaught exception.
#include <stddef.h>

__attribute__((visibility("hidden"))) char* __cxa_demangle(const char* name, char* buffer, size_t* size, int* status) {
  (void)name, (void)buffer, (void)size;
  if (status != NULL) *status = -1;
  return NULL;
}
