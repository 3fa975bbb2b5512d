#pragma once

#include "backend/backend.hpp"

namespace kernwerk::detail {

/// A stream that takes down copies of its calls, for a real stream to be given later.
class StepList : public backend::Stream {
 public:
  using Step = std::function<void(Stream&)>;

  void launch(const backend::Launch& launch) override;
  void copy(const backend::Copy& copy) override;
  void fill(const backend::Memory& memory, std::size_t offset, std::size_t bytes, std::uint32_t pattern,
            std::size_t width) override;
  void call(const std::function<void()>* function) override;
  void wait(const std::shared_ptr<const backend::Fence>& fence) override;
  void replay(const backend::Graph& graph) override;

  std::shared_ptr<const backend::Fence> start() override { refuse_wait(); }
  std::shared_ptr<const backend::Fence> fence() override { refuse_wait(); }
  void finish() override { refuse_wait(); }

  /// Gives the steps, and refuses further ones.
  std::vector<Step> close();

  [[noreturn]] static void refuse_wait();

 private:
  void add(Step step);

  std::vector<Step> steps_;
  bool closed_ = false;
};

}  // namespace kernwerk::detail
