// Keeps the cards fed. One thread to a card launches its kernels, and does nothing that takes long.
// The backend's other threads pull jobs from the fleet, copy them to a card, and hand results back,
// so making data and scoring overlap with training.

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <string>
#include <utility>

#include "backends/cuda/fleet_queue.hpp"
#include "backends/cuda/lockstep.hpp"
#include "backends/cuda/setup.hpp"
#include "support/parallel.hpp"
#include "support/resources.hpp"

namespace mlpfleet::backends::gpu {
namespace {

class Dispatcher {
 public:
  Dispatcher(const Setup& setup, Fleet& fleet) : setup_(setup), fleet_(fleet) {
    for (const auto& card : setup.cards) {
      // The rest is for graphs, libraries and the pool's own rounding.
      const std::size_t usable = card->release_memory() / 10 * 9;
      stations_.push_back({*card, usable, usable});
      // Enough to refill every block during a launch, and to make groups of hundreds.
      most_held_ += 3 * FleetQueue::blocks_on(*card);
    }
  }

  void run(const std::stop_token& stop) {
    const int helpers =
        static_cast<int>(std::clamp<std::size_t>(fleet_size_, 1, setup_.options.threads));
    std::atomic<std::size_t> next_role = 0;
    support::run_workers(helpers + static_cast<int>(stations_.size()), stop,
                         [&](const std::stop_token& ending) {
                           const std::size_t role = next_role++;
                           role < stations_.size() ? drive(stations_[role], ending) : help(ending);
                         });
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Station {
    const Card& card;
    std::size_t capacity;
    std::size_t free_bytes;
    int jobs = 0;                   ///< Those that hold some of its memory for the fleet kernel.
    FleetQueue::Jobs arrived = {};  ///< Copied to the card, and not yet in its queue.
  };
  struct Waiting {
    Job job;
    std::size_t bytes;
  };
  struct Finished {
    std::function<void()> hand_over;
    std::size_t bytes;
    Station* holder;  ///< Null if its result is on the host already.
  };

  /// Runs `work` without the lock, and then tells the others that something may have changed.
  template <class Work>
  void unlocked(Lock& lock, const Work& work) {
    changed_.notify_all();
    lock.unlock();
    work();
    lock.lock();
    changed_.notify_all();
  }

  [[nodiscard]] bool is_done() const { return exhausted_ && pulling_ == 0 && held_ == 0; }
  [[nodiscard]] bool can_pull() const {
    return !exhausted_ && for_fleet_kernel_.empty() && held_ + pulling_ < most_held_ &&
           held_bytes_ < most_held_bytes_;
  }

  /// The least busy card with room for the next job of the fleet kernel, if there is one.
  Station* station_with_room() {
    Station* best = nullptr;
    for (Station& station : stations_) {
      if (for_fleet_kernel_.empty() || station.free_bytes < for_fleet_kernel_.front().bytes) {
        continue;
      }
      if (best == nullptr || station.jobs * FleetQueue::blocks_on(best->card) <
                                 best->jobs * FleetQueue::blocks_on(station.card)) {
        best = &station;
      }
    }
    return best;
  }

  void help(const std::stop_token& stop) {
    Lock lock(mutex_);
    const auto has_news = [&] {
      return is_done() || !finished_.empty() || station_with_room() != nullptr || can_pull();
    };
    while (changed_.wait(lock, stop, has_news) && !stop.stop_requested() && !is_done()) {
      if (Station* const station = station_with_room()) {
        place(lock, *station);
      } else if (!finished_.empty()) {
        hand_over(lock);
      } else {
        pull(lock);
      }
    }
  }

  void pull(Lock& lock) {
    std::optional<Job> job;
    bool suits_fleet = true;
    std::size_t bytes = 0;
    ++pulling_;
    unlocked(lock, [&] {
      job = fleet_.next();
      if (!job) return;
      check(*job);
      for (const auto& card : setup_.cards) {
        suits_fleet &= suits_fleet_kernel(*job, fleet_size_, *card, setup_.tuning);
      }
      bytes = suits_fleet ? ResidentJob::bytes_for(*job) : bytes_in_lockstep(*job);
    });
    --pulling_;
    exhausted_ |= !job;
    if (!job) return;
    require_room(bytes);
    ++held_;
    held_bytes_ += bytes;
    (suits_fleet ? for_fleet_kernel_ : for_groups_).push_back({std::move(*job), bytes});
  }

  void require_room(std::size_t bytes) const {
    const Station& largest = *std::max_element(
        stations_.begin(), stations_.end(),
        [](const Station& a, const Station& b) { return a.capacity < b.capacity; });
    if (bytes <= largest.capacity) return;
    largest.card.fail("has room for " + std::to_string(largest.capacity >> 20) +
                      " MiB, and one network with its data needs " +
                      std::to_string((bytes >> 20) + 1) + " MiB");
  }

  void place(Lock& lock, Station& station) {
    Waiting waiting = std::move(for_fleet_kernel_.front());
    for_fleet_kernel_.pop_front();
    station.free_bytes -= waiting.bytes;
    ++station.jobs;
    std::shared_ptr<ResidentJob> resident;
    unlocked(lock, [&] {
      resident =
          std::make_shared<ResidentJob>(station.card, std::move(waiting.job), setup_.options);
    });
    station.arrived.push_back(std::move(resident));
  }

  void hand_over(Lock& lock) {
    Finished finished = std::move(finished_.front());
    finished_.pop_front();
    unlocked(lock, [&] { std::exchange(finished.hand_over, nullptr)(); });
    --held_;
    held_bytes_ -= finished.bytes;
    if (finished.holder == nullptr) return;
    finished.holder->free_bytes += finished.bytes;
    --finished.holder->jobs;
  }

  /// A group waits for as many members as there will be.
  [[nodiscard]] bool can_start_group(const Station& station) const {
    return !for_groups_.empty() && pulling_ == 0 && !can_pull() &&
           for_groups_.front().bytes <= station.free_bytes;
  }

  void drive(Station& station, const std::stop_token& stop) {
    const CurrentCard current(station.card.index());
    FleetQueue queue(station.card, setup_.tuning, most_held_);
    Lock lock(mutex_);
    const auto has_news = [&] {
      return is_done() || !queue.empty() || !station.arrived.empty() || can_start_group(station);
    };
    while (changed_.wait(lock, stop, has_news) && !stop.stop_requested() && !is_done()) {
      queue.add(std::exchange(station.arrived, {}));
      queue.empty() ? train_group(lock, station, stop) : advance(lock, station, queue);
    }
  }

  void advance(Lock& lock, Station& station, FleetQueue& queue) {
    const bool more_will_come = !exhausted_ || pulling_ > 0 || station.jobs > queue.size();
    FleetQueue::Jobs jobs;
    unlocked(lock, [&] {
      jobs = queue.advance(more_will_come, std::bind_front(&Fleet::progress, &fleet_));
    });
    for (const auto& job : jobs) {
      finished_.push_back(
          {[this, job] { fleet_.finish(job->job(), job->result()); }, job->bytes(), &station});
    }
  }

  void train_group(Lock& lock, Station& station, const std::stop_token& stop) {
    std::vector<Job> jobs;
    std::size_t bytes = 0;
    const auto joins = [&](const Waiting& waiting) {
      return keep_step(jobs.empty() ? for_groups_.front().job : jobs.front(), waiting.job);
    };
    const std::size_t alike = std::count_if(for_groups_.begin(), for_groups_.end(), joins);
    const std::size_t idle = stations_.size() - training_groups_;
    const std::size_t share = (alike + idle - 1) / idle;
    for (auto at = for_groups_.begin(); at != for_groups_.end() && jobs.size() < share;) {
      if (!joins(*at) || bytes + at->bytes > station.free_bytes) {
        ++at;
        continue;
      }
      bytes += at->bytes;
      jobs.push_back(std::move(at->job));
      at = for_groups_.erase(at);
    }

    const auto finished = [this](Job job, FitResult result) {
      const std::size_t held = bytes_in_lockstep(job);
      auto hand_over = [this, job = std::move(job), result = std::move(result)]() mutable {
        fleet_.finish(job, std::move(result));
      };
      const Lock inner(mutex_);
      finished_.push_back({std::move(hand_over), held, nullptr});
      changed_.notify_all();
    };
    station.free_bytes -= bytes;
    ++training_groups_;
    unlocked(lock, [&] {
      train_in_lockstep(station.card, setup_.make_products, std::move(jobs),
                        {std::bind_front(&Fleet::progress, &fleet_), finished}, stop);
    });
    --training_groups_;
    station.free_bytes += bytes;
  }

  const Setup& setup_;
  Fleet& fleet_;
  const std::size_t fleet_size_ = fleet_.size();
  int most_held_ = 0;
  /// A job keeps its data on the host too, until it has finished.
  const std::size_t most_held_bytes_ = support::usable_memory() / 4;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Station> stations_;
  std::list<Waiting> for_fleet_kernel_;
  std::list<Waiting> for_groups_;
  std::deque<Finished> finished_;
  bool exhausted_ = false;
  int pulling_ = 0;
  int held_ = 0;  ///< Jobs pulled whose results have not been handed over.
  std::size_t held_bytes_ = 0;
  std::size_t training_groups_ = 0;
};

}  // namespace

void fit_on_cards(const Setup& setup, Fleet& fleet, const std::stop_token& stop) {
  Dispatcher(setup, fleet).run(stop);
  for (const auto& card : setup.cards) card->release_memory();
}

}  // namespace mlpfleet::backends::gpu
