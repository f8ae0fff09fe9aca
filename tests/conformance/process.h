/* What driver.c and driver.cc share: replies, and the commands that concern only the process. */
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifndef _WIN32
#include <glob.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

static void reply(const char* kind, const char* text) {
  printf("\n@ %s ", kind);
  for (; *text; ++text) *text == '\n' ? fputs("\\n", stdout) : putchar(*text);
  putchar('\n');
  fflush(stdout);
}

#ifdef _WIN32 /* where only C++ is built */
static std::wstring wide(const std::string& text) { return std::filesystem::u8path(text).native(); }

static const char* do_to_process(const char* verb, const char* word) {
  if (!strcmp(verb, "chdir")) return _wchdir(wide(word).c_str()) ? "failed" : "";
  if (!strcmp(verb, "setenv")) return _wputenv(wide(word).c_str()) ? "failed" : "";
  if (!strcmp(verb, "unsetenv")) return _putenv_s(word, "") ? "failed" : "";
  if (!strcmp(verb, "getenv")) return getenv(word) ? getenv(word) : "unset";
  return NULL;
}
#else
/* A child has lost whatever only its parent's other threads held. */
static int is_child = 0;
#ifdef __cplusplus
extern "C"
#endif
int __lsan_is_turned_off(void) { return is_child; }

static void on_signal(int number) { (void)number; }

#ifdef __SANITIZE_ADDRESS__
static int threads_awake(void) {
  int count = 0;
  glob_t found;
  if (glob("/proc/self/task/*/stat", 0, NULL, &found)) return 0;
  for (size_t i = 0; i < found.gl_pathc; ++i) {
    FILE* file = fopen(found.gl_pathv[i], "r");
    char line[64] = "";
    if (!file) continue; /* the thread has ended */
    if (fgets(line, sizeof line, file) && !strstr(line, ") S ")) ++count;
    fclose(file);
  }
  globfree(&found);
  return count;
}
#endif

/* Unlike glibc's malloc, the sanitizer's stays locked in the child if another thread is in it at
   the fork. So there the runtime's threads get two seconds to fall asleep. */
static pid_t fork_at_rest(void) {
#ifdef __SANITIZE_ADDRESS__
  for (int tries = 0, quiet = 0; tries < 1000 && quiet < 3; ++tries) {
    poll(NULL, 0, 2);
    quiet = threads_awake() > 1 ? 0 : quiet + 1;
  }
#endif
  return fork();
}

/* The reply; NULL for any other command. */
static const char* do_to_process(const char* verb, const char* word) {
  static char text[2048];
  if (!strcmp(verb, "chdir")) return chdir(word) ? "failed" : "";
  if (!strcmp(verb, "setenv")) {
    snprintf(text, sizeof text, "%.*s", (int)strcspn(word, "="), word);
    return setenv(text, strchr(word, '=') + 1, 1) ? "failed" : "";
  }
  if (!strcmp(verb, "unsetenv")) return unsetenv(word) ? "failed" : "";
  if (!strcmp(verb, "getenv")) return getenv(word) ? getenv(word) : "unset";
  if (!strcmp(verb, "exit")) exit(0);
  if (!strcmp(verb, "fork")) {
    int status = 0;
    const pid_t child = fork_at_rest();
    if (!child) return is_child = 1, alarm(30), "";
    waitpid(child, &status, 0);
    snprintf(text, sizeof text, "status %d", status);
    return text;
  }
  if (!strcmp(verb, "limit")) {
    const struct rlimit limit = {atoi(word) ? (rlim_t)atoi(word) : RLIM_INFINITY, RLIM_INFINITY};
    signal(SIGXFSZ, SIG_IGN); /* so that a write fails as on a full disk */
    return setrlimit(RLIMIT_FSIZE, &limit) ? "failed" : "";
  }
  if (!strcmp(verb, "customs")) {
    signal(SIGTERM, on_signal), signal(SIGABRT, on_signal), signal(SIGUSR1, on_signal);
    return setlocale(LC_ALL, "C.UTF-8") ? "" : "failed";
  }
  if (strcmp(verb, "state")) return NULL;
  char* end = text + snprintf(text, 1024, "%.999s", setlocale(LC_ALL, NULL));
  for (int number = 1; number < 32; ++number) {
    struct sigaction action;
    if (!sigaction(number, NULL, &action)) end += snprintf(end, 24, " %zx", (size_t)action.sa_handler);
  }
  stack_t stack;
  if (!sigaltstack(NULL, &stack)) snprintf(end, 24, " %zx", (size_t)stack.ss_sp);
  return text;
}
#endif
