// A free port on loopback, for the examples that start a cluster.
#ifndef EXAMPLES_PORT_H_
#define EXAMPLES_PORT_H_

#include <arpa/inet.h>

#include "check.h"

// The socket stays bound and never listens, which keeps the port from others and lets a task's server take it.
static inline int reserve_port(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  int holder = socket(AF_INET, SOCK_STREAM, 0);
  require(!setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) &&
              !bind(holder, (struct sockaddr*)&address, sizeof address) &&
              !getsockname(holder, (struct sockaddr*)&address, &(socklen_t){sizeof address}),
          "reserving a port");
  return ntohs(address.sin_port);
}

#endif
