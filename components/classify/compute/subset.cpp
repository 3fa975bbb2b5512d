#include "compute/training.hpp"

namespace kernwerk::classify {

Samples subset(const Samples& samples, const std::vector<bool>& wanted) {
  const std::size_t bands = samples.schema.bands.size();
  Samples part{samples.schema};
  for (std::size_t sample = 0; sample < wanted.size(); ++sample) {
    if (!wanted[sample]) continue;
    const auto values = std::span{samples.values}.subspan(sample * bands, bands);
    part.values.insert(part.values.end(), values.begin(), values.end());
    part.classes.push_back(samples.classes[sample]);
    if (!samples.groups.empty()) part.groups.push_back(samples.groups[sample]);
  }
  const std::vector<std::size_t> sizes = class_sizes(part);
  std::vector<std::uint8_t> new_index;
  part.schema.classes.clear();
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    new_index.push_back(static_cast<std::uint8_t>(part.schema.classes.size()));
    if (sizes[index] > 0) part.schema.classes.push_back(samples.schema.classes[index]);
  }
  for (std::uint8_t& index : part.classes) index = new_index[index];
  return part;
}

}  // namespace kernwerk::classify
