#pragma once

// Ranks compare their jobs before they share one. Nothing here needs MPI, so libraries may use it.

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace kernwerk::tools {

using Bytes = std::vector<std::byte>;

/// What a rank knows of its job, by names that read well in a message: {"the voxels", digest_of(voxels)}.
using Facts = std::map<std::string, std::string>;

std::string digest_of_bytes(std::span<const std::byte> bytes);
std::string digest_of_file(const std::filesystem::path& path);

/// Of a contiguous range whose elements have no padding and hold no pointers.
template <class Range>
std::string digest_of(const Range& range) {
  return digest_of_bytes(std::as_bytes(std::span{range}));
}

struct Message {
  int sender = 0;
  Bytes bytes;
};

/// Carries messages between ranks. Any thread may use it.
class Network {
 public:
  virtual ~Network() = default;
  virtual void send(int rank, int tag, const Bytes& bytes) = 0;
  virtual std::optional<Message> try_receive(int tag) = 0;
};

/// A message for worker number n has the tag `first_worker_tag + n`.
inline constexpr int facts_tag = 0, request_tag = 1, first_worker_tag = 2;

class Agreement;

/// One rank's place among those of its job. `Ranks{}` is a process on its own, which is what a library's
/// public calls use; a program has its own from `ranks()`.
struct Ranks {
  int rank = 0;
  int count = 1;
  Network* network = nullptr;

  /// Whether this rank writes the outputs and the messages.
  bool leads() const { return rank == 0; }

  /// Returns when every rank has called it with the same facts. Otherwise the leading rank throws an error
  /// that names what differs, which ends the job. With one rank, `facts` is not called.
  Agreement agree(const std::function<Facts()>& facts) const;

  /// Gives every rank the leading rank's text.
  std::string from_leader(const std::string& text) const;
};

/// Proof that the ranks have agreed, without which they cannot `share`.
class Agreement {
 public:
  const Ranks& ranks() const { return ranks_; }

 private:
  friend Ranks;
  explicit Agreement(const Ranks& ranks) : ranks_{ranks} {}

  Ranks ranks_;
};

}  // namespace kernwerk::tools
