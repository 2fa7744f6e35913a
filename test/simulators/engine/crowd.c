// Fills a node: `crowd PROCESSES PODS` forks that many idle processes, each with 16 more descriptors. The first PODS
// each get a network namespace and a listener. It prints a line when all are there, and they end with it.
#define _GNU_SOURCE
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char **argv) {
  int ready[2];
  char byte = 0;
  if (argc != 3 || pipe(ready)) return 2;
  for (int i = 0; i < 14; i++) dup(0);
  for (int i = 0; i < atoi(argv[1]); i++) {
    pid_t child = fork();
    if (child < 0) return 1;
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      if (i < atoi(argv[2]) && unshare(CLONE_NEWNET) == 0) {
        struct sockaddr_in any = {.sin_family = AF_INET, .sin_port = htons(8080)};
        int listener = socket(AF_INET, SOCK_STREAM, 0);
        if (bind(listener, (struct sockaddr *)&any, sizeof any) == 0) listen(listener, 1);
      }
      if (write(ready[1], &byte, 1) == 1) pause();
      return 0;
    }
    if (read(ready[0], &byte, 1) != 1) return 1;
  }
  puts("ready");
  fflush(stdout);
  pause();
}
