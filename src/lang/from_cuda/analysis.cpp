#include "lang/from_cuda/analysis.hpp"

#include <algorithm>
#include <numeric>

namespace kernwerk::lang::from_cuda {
namespace {

constexpr std::size_t none = SIZE_MAX;
using Graph = std::vector<std::vector<std::size_t>>;

/// What `start` reaches, each node after those that it leads to.
std::vector<std::size_t> post_order(const Graph& graph, std::size_t start) {
  std::vector<std::size_t> order;
  std::vector<bool> is_seen(graph.size());
  std::vector<std::pair<std::size_t, std::size_t>> path{{start, 0}};
  is_seen[start] = true;
  while (!path.empty()) {
    auto& [node, next] = path.back();
    if (next == graph[node].size()) {
      order.push_back(node);
      path.pop_back();
    } else if (const std::size_t target = graph[node][next++]; !is_seen[target]) {
      is_seen[target] = true;
      path.emplace_back(target, 0);
    }
  }
  return order;
}

/// Of each block, and last of the kernel's end.
Graph predecessors(const Kernel& kernel) {
  Graph graph(kernel.blocks.size() + 1);
  for (std::size_t b = 0; b < kernel.blocks.size(); ++b) {
    if (kernel.blocks[b].targets.empty()) graph.back().push_back(b);
    for (const std::size_t target : kernel.blocks[b].targets) graph[target].push_back(b);
  }
  return graph;
}

/// For each block, the first that all ways from it pass (Cooper, Harvey and Kennedy's iteration).
std::vector<std::size_t> meeting_points(const Kernel& kernel) {
  const std::size_t end = kernel.blocks.size();
  const std::vector<std::size_t> order = post_order(predecessors(kernel), end);
  std::vector<std::size_t> rank(end + 1), meeting(end + 1, none);
  for (std::size_t i = 0; i < order.size(); ++i) rank[order[i]] = i;
  meeting[end] = end;
  for (bool changed = true; std::exchange(changed, false);) {
    for (auto block = order.rbegin() + 1; block != order.rend(); ++block) {
      std::size_t common = kernel.blocks[*block].targets.empty() ? end : none;
      for (std::size_t target : kernel.blocks[*block].targets) {
        if (meeting[target] == none) continue;
        if (common == none) common = target;
        while (common != target) {
          std::size_t& earlier = rank[common] < rank[target] ? common : target;
          earlier = meeting[earlier];
        }
      }
      changed |= std::exchange(meeting[*block], common) != common;
    }
  }
  return meeting;
}

void order_blocks(Kernel& kernel) {
  // The way out of a loop is nearer to the end than its body, and so comes to lie after it.
  const Graph backwards = predecessors(kernel);
  std::vector<std::size_t> distance(backwards.size(), none), queue{kernel.blocks.size()};
  for (std::size_t i = 0; i < queue.size(); ++i) {
    for (const std::size_t block : backwards[queue[i]]) {
      if (distance[block] != none) continue;
      distance[block] = i;
      queue.push_back(block);
    }
  }
  Graph graph;
  for (const Block& block : kernel.blocks)
    std::ranges::sort(graph.emplace_back(block.targets), {},
                      [&](std::size_t target) { return distance[target]; });

  const std::vector<std::size_t> order = post_order(graph, 0);
  std::vector<std::size_t> place(graph.size());
  std::vector<Block> blocks;
  for (auto block = order.rbegin(); block != order.rend(); ++block) {
    place[*block] = blocks.size();
    blocks.push_back(std::move(kernel.blocks[*block]));
  }
  for (Block& block : blocks) {
    for (std::size_t& target : block.targets) target = place[target];
  }
  kernel.blocks = std::move(blocks);
}

void drop_unused(Kernel& kernel) {
  std::vector<bool> is_read(kernel.variables.size());
  const auto note = [&](const Operand& operand) {
    if (operand.is_variable()) is_read[operand.index] = true;
  };
  kernel.for_each_instruction([&](const Instruction& each) { std::ranges::for_each(each.operands, note); });
  for (const Block& block : kernel.blocks) note(block.condition);
  for (Block& block : kernel.blocks) {
    std::erase_if(block.instructions, [&](const Instruction& each) {
      return each.op < Op::load && each.result && !is_read[each.result->index];
    });
  }
}

bool is_barrier(Op op) { return op == Op::barrier || op == Op::count; }

/// Joins the stretches of code between barriers that threads of one block may be in at the same time.
class Phases {
 public:
  explicit Phases(const Kernel& kernel) {
    for (const Block& block : kernel.blocks) {
      first_.push_back(parent_.size());
      const auto barriers = std::ranges::count_if(block.instructions, is_barrier, &Instruction::op);
      parent_.resize(parent_.size() + 1 + static_cast<std::size_t>(barriers));
    }
    first_.push_back(parent_.size());
    std::iota(parent_.begin(), parent_.end(), 0);
    for (std::size_t b = 0; b < kernel.blocks.size(); ++b) {
      for (const std::size_t target : kernel.blocks[b].targets)
        parent_[root(first_[target])] = root(first_[b + 1] - 1);
    }
  }

  /// Calls `visit` with each instruction of a block, and its phase.
  template <class Visit>
  void walk(const Kernel& kernel, std::size_t block, Visit visit) {
    std::size_t stretch = first_[block];
    for (const Instruction& each : kernel.blocks[block].instructions)
      visit(each, root(stretch += is_barrier(each.op)));
  }

 private:
  std::size_t root(std::size_t stretch) {
    while (parent_[stretch] != stretch) stretch = parent_[stretch] = parent_[parent_[stretch]];
    return stretch;
  }

  std::vector<std::size_t> first_;
  std::vector<std::size_t> parent_;
};

/// The instructions that may give each thread another value, though their operands are the same for all.
std::set<const Instruction*> sources_of_difference(const Kernel& kernel, const Origins& origins) {
  Phases phases{kernel};
  // Shared memory may change within a phase, and global memory, through other blocks, at any time.
  std::set<std::pair<std::size_t, std::size_t>> written;
  bool writes_anywhere = false;
  const auto key = [&](std::size_t object, std::size_t phase) {
    return std::pair{object, kernel.objects[object].space() == Space::local ? phase : 0};
  };
  for (std::size_t b = 0; b < kernel.blocks.size(); ++b) {
    phases.walk(kernel, b, [&](const Instruction& each, std::size_t phase) {
      if (each.op != Op::store && each.op != Op::atomic) return;
      const Origin origin = origins.of(each.operands[0]);
      writes_anywhere |= origin.may_be_anywhere;
      for (const std::size_t object : origin.objects) written.insert(key(object, phase));
    });
  }
  std::set<const Instruction*> sources;
  for (std::size_t b = 0; b < kernel.blocks.size(); ++b) {
    phases.walk(kernel, b, [&](const Instruction& each, std::size_t phase) {
      bool differs = each.op == Op::compute_per_thread || each.op == Op::atomic || waits_for_warp(each.op);
      if (each.op == Op::load) {
        const Origin origin = origins.of(each.operands[0]);
        differs = each.is_volatile || origin.may_be_anywhere ||
                  std::ranges::any_of(origin.objects, [&](std::size_t object) {
                    return written.contains(key(object, phase)) ||
                           (writes_anywhere && kernel.objects[object].space() == Space::global);
                  });
      }
      if (differs) sources.insert(&each);
    });
  }
  return sources;
}

}  // namespace

Origins::Origins(const Kernel& kernel) : variables_(kernel.variables.size()) {
  for (bool changed = true; std::exchange(changed, false);) {
    kernel.for_each_instruction([&](const Instruction& each) {
      if (!each.result || !each.result->type.is_pointer()) return;
      Origin& origin = variables_[each.result->index];
      const auto weight = [&] {
        return origin.objects.size() + origin.may_be_number + origin.may_be_anywhere;
      };
      const std::size_t before = weight();
      const bool is_derived = each.op == Op::copy || each.op == Op::select || each.op == Op::offset;
      origin.may_be_anywhere |= !is_derived;
      for (const Operand& operand : each.operands) {
        if (!is_derived || !operand.type.is_pointer()) continue;
        Origin more = of(operand);
        origin.objects.merge(more.objects);
        origin.may_be_number |= more.may_be_number;
        origin.may_be_anywhere |= more.may_be_anywhere;
      }
      changed |= weight() != before;
    });
  }

  // Outside global memory, a pointer that was loaded can only lead to what has had its address given away.
  std::set<std::size_t> escaped;
  kernel.for_each_instruction([&](const Instruction& each) {
    if (each.op != Op::store && each.op != Op::to_integer) return;
    for (const std::size_t object : of(each.operands.back()).objects) {
      if (kernel.objects[object].space() != Space::global) escaped.insert(object);
    }
  });
  for (Origin& origin : variables_) {
    if (origin.may_be_anywhere) origin.objects.insert(escaped.begin(), escaped.end());
  }
}

Origin Origins::of(const Operand& pointer) const {
  if (pointer.is_variable()) return variables_[pointer.index];
  return pointer.is_address() ? Origin{{pointer.index}} : Origin{.may_be_number = pointer.is_constant()};
}

void tidy(Kernel& kernel) {
  order_blocks(kernel);
  drop_unused(kernel);
}

void keep_warps_in_step(Kernel& kernel, const Origins& origins) {
  const auto is_local = [&](std::size_t object) { return kernel.objects[object].space() == Space::local; };
  for (Block& block : kernel.blocks) {
    std::vector<Instruction> instructions;
    std::optional<Op> last;  // Of the accesses, and waits for the block, so far.
    for (Instruction& each : block.instructions) {
      if (is_barrier(each.op)) last = Op::barrier;
      if (each.is_volatile && std::ranges::any_of(origins.of(each.operands[0]).objects, is_local)) {
        if (last != Op::barrier && (last != Op::load || each.op != Op::load))
          instructions.push_back({.op = Op::converge, .where = each.where});
        last = each.op;
      }
      instructions.push_back(std::move(each));
    }
    block.instructions = std::move(instructions);
  }
}

bool waits_uniformly(const Kernel& kernel, const Origins& origins) {
  const std::set<const Instruction*> sources = sources_of_difference(kernel, origins);
  const std::vector<std::size_t> meeting = meeting_points(kernel);
  std::vector<bool> differs(kernel.variables.size()), is_split(kernel.blocks.size()),
      splits(kernel.blocks.size());
  const auto varies = [&](const Operand& operand) { return operand.is_variable() && differs[operand.index]; };

  for (bool changed = true; std::exchange(changed, false);) {
    for (std::size_t b = 0; b < kernel.blocks.size(); ++b) {
      for (const Instruction& each : kernel.blocks[b].instructions) {
        if (is_split[b] && waits(each.op)) return false;
        if (!each.result || varies(*each.result) || each.op == Op::count) continue;
        if (is_split[b] || sources.contains(&each) || std::ranges::any_of(each.operands, varies))
          changed = differs[each.result->index] = true;
      }
      if (splits[b] || !varies(kernel.blocks[b].condition)) continue;
      // Threads are apart from this branch up to where all its ways meet.
      changed = splits[b] = true;
      std::set<std::size_t> seen{meeting[b]};
      for (std::vector<std::size_t> pending = kernel.blocks[b].targets; !pending.empty();) {
        const std::size_t next = pending.back();
        pending.pop_back();
        if (!seen.insert(next).second) continue;
        is_split[next] = true;
        pending.insert(pending.end(), kernel.blocks[next].targets.begin(), kernel.blocks[next].targets.end());
      }
    }
  }
  return true;
}

}  // namespace kernwerk::lang::from_cuda
