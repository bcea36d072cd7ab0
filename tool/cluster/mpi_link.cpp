#include <fmt/format.h>

#include <mutex>
#include <stdexcept>

#include "mlpfleet/error.hpp"
#include "support/process.hpp"
#include "tool/cluster/link.hpp"

#if MLPFLEET_HAS_MPI
#include <mpi.h>
#endif

namespace mlpfleet::tool {
namespace {

/// Asked before MPI starts, because starting it takes a good part of a second.
long launched_ranks() {
  if (const long ranks = support::number_in_environment("OMPI_COMM_WORLD_SIZE")) return ranks;
  // A shell from `srun --pty` has its step's variables, though only one process is started in it.
  if (!support::environment_variable("SLURM_PTY_PORT").empty()) return 1;
  if (const long ranks = support::number_in_environment("PMI_SIZE")) return ranks;
  // Tasks that nothing can join are refused, but for the first, which cannot tell that it has
  // others.
  const bool is_one_of_several = !support::environment_variable("PMIX_RANK").empty() ||
                                 support::number_in_environment("SLURM_PROCID") > 0;
  return is_one_of_several ? support::number_in_environment("SLURM_STEP_NUM_TASKS") : 1;
}

#if MLPFLEET_HAS_MPI

/// MPI's default handler ends the job on any error, so no call here returns one.
class MpiLink final : public Link {
 public:
  MpiLink() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    if (provided < MPI_THREAD_SERIALIZED) {
      throw std::runtime_error("this MPI library does not support threads");
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks_);
  }
  ~MpiLink() override { MPI_Finalize(); }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int ranks() const override { return ranks_; }

  void send(int receiver, Tag tag, std::string_view bytes) override {
    const std::scoped_lock lock(mutex_);
    MPI_Send(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, receiver,
             static_cast<int>(tag), MPI_COMM_WORLD);
  }

  std::optional<Message> poll(std::optional<Tag> tag) override {
    const std::scoped_lock lock(mutex_);
    int found = 0;
    MPI_Status status;
    // A probe that finds nothing fetches what has come, which only the next one sees.
    for (int probe = 0; probe < 2 && found == 0; ++probe) {
      MPI_Iprobe(MPI_ANY_SOURCE, tag ? static_cast<int>(*tag) : MPI_ANY_TAG, MPI_COMM_WORLD, &found,
                 &status);
    }
    if (found == 0) return std::nullopt;
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    Message message{status.MPI_SOURCE, static_cast<Tag>(status.MPI_TAG), std::string(size, '\0')};
    MPI_Recv(message.bytes.data(), size, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG,
             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return message;
  }

 private:
  int rank_ = 0;
  int ranks_ = 1;
  std::mutex mutex_;
};

#endif

}  // namespace

std::unique_ptr<Link> join_launched_ranks() {
  const long launched = launched_ranks();
  if (launched <= 1) return nullptr;
#if MLPFLEET_HAS_MPI
  auto link = std::make_unique<MpiLink>();
  if (link->ranks() > 1) return link;
  const char* reason = "MPI sees only this one (srun needs --mpi=pmix)";
#else
  const char* reason = "this mlpfleet was built without MPI";
#endif
  throw InvalidInput(fmt::format(
      "{} ranks were started, but {}; --shard splits a study without MPI", launched, reason));
}

}  // namespace mlpfleet::tool
