#pragma once

// What lies behind the public plans.

#include <kernwerk/fft.hpp>

#include "algo/fft/passes.hpp"

namespace kernwerk::detail {

struct FftState {
  FftState(const Context& context, const std::vector<Size>& sizes, bool real, const FftOptions& options,
           const fft_parts::Limits& limits);

  Context context;
  std::string description;
  std::size_t size = 0, spectrum_size = 0;
  double forward_scale = 1, inverse_scale = 1;
  fft_parts::Passes forward, inverse;
};

struct ConvolutionState {
  ConvolutionState(const Context& context, const Taps& taps, std::size_t length,
                   const ConvolutionOptions& options, const fft_parts::Limits& limits);

  Context context;
  std::string description;
  std::size_t input_size = 0, output_size = 0;
  fft_parts::Passes passes;
};

struct OverlapSaveState {
  OverlapSaveState(const Context& context, const Taps& taps, const OverlapSaveOptions& options,
                   const fft_parts::Limits& limits);

  Context context;
  std::size_t channels = 0;
  bool interleaved = false;
  Buffer<std::uint32_t> history;  ///< The last samples of each channel, one fewer than the taps.
  fft_parts::Passes passes;
};

}  // namespace kernwerk::detail
