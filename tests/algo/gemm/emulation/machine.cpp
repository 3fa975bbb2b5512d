#include "machine.hpp"

#include <gtest/gtest.h>
#include <ucontext.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <deque>
#include <map>
#include <string>
#include <vector>

namespace kernwerk::emulation {
namespace {

constexpr unsigned shared_start = 1024;
constexpr std::size_t shared_limit = 163 << 10;

struct Copy {
  char* to;
  std::array<char, 16> bytes;
  std::size_t size;
};

struct Thread {
  ucontext_t context{};
  std::vector<char> stack = std::vector<char>(64 << 10);
  enum class State { running, at_barrier, ended } state = State::running;
  unsigned meetings = 0, barriers = 0;
  std::deque<std::vector<Copy>> groups;  ///< The last is still open.
};

struct Block {
  ucontext_t scheduler{};
  std::array<Thread, 256> threads;
  /// A lane is at most one meeting ahead of the others, so two sets take turns.
  std::array<std::array<Operands, 32>, 2> operands{};
  std::array<bool, 2> votes{};
  alignas(128) char shared[shared_limit]{};
  std::size_t shared_bytes = 0;
  void (*body)(const void*) = nullptr;
  const void* context = nullptr;
} block;

std::map<std::string, Build>& builds() {
  static std::map<std::string, Build> all;
  return all;
}

Thread& own() { return block.threads.at(threadIdx.x); }

/// To the warp's next lane, and from the last one to the scheduler.
void pass_on() {
  Thread& thread = own();
  swapcontext(&thread.context, threadIdx.x++ % 32 == 31 ? &block.scheduler : &own().context);
}

void thread_main() {
  block.body(block.context);
  for (const auto& group : own().groups) require(group.empty(), "a thread ends before its copies");
  own().state = Thread::State::ended;
  pass_on();
}

void start_thread(Thread& thread) {
  getcontext(&thread.context);
  thread.context.uc_stack = {thread.stack.data(), 0, thread.stack.size()};
  makecontext(&thread.context, thread_main, 0);
  thread.state = Thread::State::running;
  thread.meetings = thread.barriers = 0;
  thread.groups.assign(1, {});
}

/// To its next barrier or its end. Gives false if its lanes part ways.
bool run_warp(unsigned first) {
  for (unsigned lane = 0; lane < 32; ++lane) block.threads.at(first + lane).state = Thread::State::running;
  const Thread& leader = block.threads.at(first);
  while (leader.state == Thread::State::running) {
    threadIdx.x = first;
    swapcontext(&block.scheduler, &leader.context);
    for (unsigned lane = 0; lane < 32; ++lane) {
      if (block.threads.at(first + lane).state != leader.state) return false;
    }
  }
  return true;
}

void run_block(unsigned threads) {
  std::memset(block.shared, 0xff, shared_limit);
  for (unsigned i = 0; i < threads; ++i) start_thread(block.threads.at(i));
  for (unsigned barrier = 0; block.threads[0].state != Thread::State::ended; ++barrier) {
    block.votes.at(barrier % 2) = false;
    for (unsigned first = 0; first < threads; first += 32) {
      if (!run_warp(first) || block.threads.at(first).state != block.threads[0].state)
        return require(false, "threads miss a barrier");
    }
  }
  for (std::size_t i = block.shared_bytes; i < shared_limit; ++i)
    require(block.shared[i] == '\xff', "a write past the shared memory");
}

}  // namespace

bool list(const Build& build) { return builds().emplace(build.name, build).second; }
const Build& build_named(const char* name) { return builds().at(name); }

void require(bool condition, const char* what) {
  if (!condition && !testing::Test::HasFailure()) ADD_FAILURE() << what << ", in block " << blockIdx.x;
}

void run(const Build& build, int blocks, std::size_t shared_bytes, void (*thread)(const void*),
         const void* context) {
  block.shared_bytes = shared_bytes;
  block.body = thread;
  block.context = context;
  for (blockIdx.x = 0; static_cast<int>(blockIdx.x) < blocks; ++blockIdx.x)
    run_block(static_cast<unsigned>(build.threads));
}

bool meet_block(bool vote) {
  bool& any = block.votes.at(own().barriers++ % 2);
  any |= vote;
  own().state = Thread::State::at_barrier;
  pass_on();
  return any;
}

const Operands* meet_warp(const Operands& own_operands) {
  auto& operands = block.operands.at(own().meetings++ % 2);
  operands.at(threadIdx.x % 32) = own_operands;
  pass_on();
  return operands.data();
}

char* dynamic_shared() { return block.shared; }

unsigned shared_address(const void* pointer) {
  return shared_start + static_cast<unsigned>(static_cast<const char*>(pointer) - block.shared);
}

char* shared_pointer(unsigned address, unsigned bytes) {
  const bool is_valid =
      address >= shared_start && address - shared_start + bytes <= block.shared_bytes && address % bytes == 0;
  require(is_valid, "an address in shared memory is misaligned or out of bounds");
  return block.shared + (is_valid ? address - shared_start : 0);
}

void start_copy(unsigned to, const void* from, int bytes, int size) {
  Copy copy{shared_pointer(to, static_cast<unsigned>(size)), {}, static_cast<std::size_t>(size)};
  require(reinterpret_cast<std::uintptr_t>(from) % copy.size == 0, "a copy's source is misaligned");
  require(bytes >= 0 && bytes <= size, "a copy has a wrong size");
  std::memcpy(copy.bytes.data(), from, static_cast<std::size_t>(bytes));
  std::memset(copy.to, 0xff, copy.size);
  own().groups.back().push_back(copy);
}

void commit_copies() { own().groups.emplace_back(); }

void finish_copies(std::size_t pending_groups) {
  for (auto& groups = own().groups; groups.size() > pending_groups + 1; groups.pop_front()) {
    for (const Copy& copy : groups.front()) std::memcpy(copy.to, copy.bytes.data(), copy.size);
  }
}

}  // namespace kernwerk::emulation
