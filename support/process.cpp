#include "support/process.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

namespace mlpfleet::support {

std::string_view environment_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

long number_in_environment(const char* name) {
  return std::strtol(environment_variable(name).data(), nullptr, 10);
}

int process_id() { return getpid(); }

std::string host_name() {
  char name[256] = {};
  gethostname(name, sizeof name - 1);
  return name;
}

bool has_ended(int process) { return kill(process, 0) != 0 && errno == ESRCH; }

std::optional<std::size_t> terminal_columns() {
  if (isatty(STDERR_FILENO) == 0) return std::nullopt;
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace mlpfleet::support
