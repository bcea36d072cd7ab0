#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace mlpfleet::tool {

enum class Tag : std::uint8_t {
  // From rank 0.
  round,  ///< A round begins: its count of networks, and the study's fingerprint.
  task,   ///< The answer to a request; empty if the round has no more.
  end,    ///< Stop whatever is running, and leave.
  // To rank 0.
  request,
  outcome,
  round_done,
  bad_input,  ///< Each with its message.
  failure,
  left,
};

struct Message {
  int sender = 0;
  Tag tag = Tag::end;
  std::string bytes;
};

/// Messages between ranks. Those of one sender arrive in order. Thread-safe.
class Link {
 public:
  virtual ~Link() = default;
  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int ranks() const = 0;
  virtual void send(int receiver, Tag tag, std::string_view bytes = {}) = 0;
  /// A message with this tag, or with any, if one has come. Never waits for one.
  virtual std::optional<Message> poll(std::optional<Tag> tag) = 0;
};

/// MPI, if `mpirun` or `srun` started this process as one of several; else null. Call it once.
/// Throws `InvalidInput` if there are several and MPI cannot join them.
std::unique_ptr<Link> join_launched_ranks();

}  // namespace mlpfleet::tool
