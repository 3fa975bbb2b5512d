#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace kernwerk::command {

struct Result {
  std::string name;
  std::string unit;
  double rate = 0;
  bool is_ceiling = false;
  double gflops = 0;          ///< 0 for work that is not arithmetic.
  double flops_per_byte = 0;  ///< Of the least memory traffic that the job allows.
  std::string bound{};        ///< The ceiling that allows it the least.
  double share = 0;           ///< Of that ceiling.
  std::optional<double> watts{};
};

struct DeviceResults {
  std::string machine;
  std::string id;
  std::string name;
  std::string sensor;  ///< Where the watts come from, or why there are none.
  bool watts_are_estimated = false;
  std::optional<double> price{};
  std::vector<Result> results{};

  const Result* find(std::string_view result) const;
};

/// Nothing unless both are above zero.
inline std::optional<double> per(double gflops, std::optional<double> cost) {
  return gflops > 0 && cost > 0 ? std::optional{gflops / cost.value_or(1)} : std::nullopt;
}

inline constexpr std::string_view memory_ceiling = "memory", float_ceiling = "fp32", double_ceiling = "fp64",
                                  tensor_ceiling = "fp16 tensor";

std::string to_json(const std::vector<DeviceResults>& devices);
std::vector<DeviceResults> read_results(const std::filesystem::path& file);

std::string table_of(const DeviceResults& device);
/// Rates, and where known their efficiency, with a column for each device.
std::string comparison_of(const std::vector<DeviceResults>& devices);
std::string roofline_svg(const std::vector<DeviceResults>& devices);

}  // namespace kernwerk::command
