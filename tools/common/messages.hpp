#pragma once

#include <optional>

#include "common/share.hpp"

namespace kernwerk::tools {

struct Message {
  int sender = 0;
  Bytes bytes;
};

// Between ranks, from any thread.
void send(int rank, int tag, const Bytes& bytes);
std::optional<Message> try_receive(int tag);

}  // namespace kernwerk::tools
