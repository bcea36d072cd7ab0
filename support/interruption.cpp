#include "support/interruption.hpp"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

namespace mlpfleet::support {
namespace {

constexpr int kGraceSeconds = 2;

// A handler may not request a stop, which runs callbacks; it may post to a semaphore.
sem_t signalled;
std::atomic<int> first_signal = 0;

void on_signal(int signal) {
  int none = 0;
  first_signal.compare_exchange_strong(none, signal);
  sem_post(&signalled);
}

void on_grace_over(int /*signal*/) { std::_Exit(Interruption::exit_status()); }

}  // namespace

Interruption::Interruption() {
  sem_init(&signalled, 0, 0);
  watcher_ = std::thread([this] {
    while (sem_wait(&signalled) != 0) continue;
    if (first_signal == 0) return;
    std::signal(SIGALRM, on_grace_over);
    alarm(kGraceSeconds);
    stop_.request_stop();
  });
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  std::signal(SIGXFSZ, SIG_IGN);  // A quota then fails a write, which can be reported.
}

Interruption::~Interruption() {
  sem_post(&signalled);
  watcher_.join();
}

int Interruption::exit_status() { return first_signal == 0 ? 0 : 128 + first_signal; }

}  // namespace mlpfleet::support
