#include "runtime/transfer/staging.hpp"

#include <bit>
#include <future>

#include "runtime/memory/allocation.hpp"
#include "runtime/transfer/box.hpp"

namespace kernwerk::detail {
namespace {

using backend::Copy;

/// A piece cut at a chunk: one leg is the host's, the other the device's.
struct Legs {
  Copy host;
  Copy device;
};

Legs legs_of(const Copy& piece, std::byte* chunk) {
  const backend::Endpoint middle = packed({.host = chunk}, piece.extent);
  const Copy first{piece.from, middle, piece.extent};
  const Copy second{middle, piece.to, piece.extent};
  return piece.from.host ? Legs{first, second} : Legs{second, first};
}

using NextPiece = std::function<const Copy*()>;

void upload(backend::Stream& stream, std::array<std::byte*, 2> chunks, const NextPiece& next) {
  std::array<std::shared_ptr<const backend::Fence>, 2> drained;
  for (std::size_t turn = 0; const Copy* piece = next(); turn ^= 1) {
    const Legs legs = legs_of(*piece, chunks[turn]);
    if (drained[turn]) drained[turn]->wait();
    copy_on_host(legs.host);
    stream.copy(legs.device);
    drained[turn] = stream.fence();
  }
  stream.finish();
}

void download(backend::Stream& stream, std::array<std::byte*, 2> chunks, const NextPiece& next) {
  std::optional<Copy> arrived;
  for (std::size_t turn = 0; const Copy* piece = next(); turn ^= 1) {
    const Legs legs = legs_of(*piece, chunks[turn]);
    stream.copy(legs.device);
    if (arrived) copy_on_host(*arrived);
    stream.finish();
    arrived = legs.host;
  }
  if (arrived) copy_on_host(*arrived);
}

}  // namespace

void Stager::run(OpenDevice& open_device, const Copy& copy) {
  const std::lock_guard lock{mutex_};
  if (std::exchange(chunk_bytes_, open_device.transfers.chunk_bytes) != chunk_bytes_) channels_.clear();
  const std::vector<Copy> pieces = pieces_of(copy, chunk_bytes_);
  const std::size_t threads = std::min(open_device.transfers.threads, (pieces.size() + 1) / 2);
  while (channels_.size() < threads) {
    channels_.push_back({open_device.native->create_stream(false),
                         allocate_block(open_device, MemoryKind::pinned, 2 * chunk_bytes_)});
  }

  std::atomic<std::size_t> taken = 0;
  const NextPiece next = [&] {
    const std::size_t index = taken++;
    return index < pieces.size() ? &pieces[index] : nullptr;
  };
  const auto work = [&](std::size_t index) {
    const Channel& channel = channels_[index];
    (copy.from.host ? upload : download)(*channel.stream,
                                         {channel.chunks->host, channel.chunks->host + chunk_bytes_}, next);
  };
  std::vector<std::future<void>> others;
  for (std::size_t i = 1; i < threads; ++i) others.push_back(std::async(std::launch::async, work, i));
  work(0);
  for (std::future<void>& other : others) other.get();
}

void stage_in_order(TrackedStream& stream, const TrackedStream::Command& command, const Copy& copy) {
  const std::size_t largest = 4 * stream.open_device()->transfers.chunk_bytes;
  const std::size_t chunk_bytes =
      std::min(std::bit_ceil(std::max<std::size_t>(copy.bytes(), 1 << 16)), largest);
  std::byte* chunk = stream.staging(chunk_bytes, command);
  for (const Copy& piece : pieces_of(copy, chunk_bytes)) {
    const Legs legs = legs_of(piece, chunk);
    if (!piece.from.host) command.stream().copy(legs.device);
    command.call([host = legs.host] { copy_on_host(host); });
    if (piece.from.host) command.stream().copy(legs.device);
  }
}

}  // namespace kernwerk::detail
