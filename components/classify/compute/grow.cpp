// Breiman's random forest: each tree grows on a bootstrap sample, and each split is the best by Gini's
// impurity among the square root of the bands, drawn at random.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <numeric>

#include "compute/training.hpp"

namespace kernwerk::classify {
namespace {

/// A band's values as ranks, which sort as integers.
struct Column {
  std::vector<float> distinct;
  std::vector<std::uint32_t> ranks;
};

Column column_of(const Samples& samples, std::size_t band) {
  std::vector<float> values;
  for (std::size_t i = band; i < samples.values.size(); i += samples.schema.bands.size()) {
    values.push_back(static_cast<float>(samples.values[i]));
  }
  Column column{values};
  std::vector<float>& distinct = column.distinct;
  std::sort(distinct.begin(), distinct.end());
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  for (const float value : values) {
    const auto rank = std::lower_bound(distinct.begin(), distinct.end(), value) - distinct.begin();
    column.ranks.push_back(static_cast<std::uint32_t>(rank));
  }
  return column;
}

class Grower {
 public:
  Grower(const Samples& samples, const std::vector<Column>& columns, const TrainOptions& options,
         std::size_t tree)
      : classes_{samples.classes},
        columns_{columns},
        options_{options},
        random_{Random{Random{options.seed}.next() + tree}.next()},
        weights_(classes_.size()),
        bands_(columns.size()),
        totals_(samples.schema.classes.size()) {
    for (std::size_t draw = 0; draw < weights_.size(); ++draw) ++weights_[random_.below(weights_.size())];
    for (std::uint32_t sample = 0; sample < weights_.size(); ++sample) {
      if (weights_[sample] > 0) members_.push_back(sample);
    }
    std::iota(bands_.begin(), bands_.end(), 0);
  }

  /// Level by level.
  std::vector<Node> grow() {
    struct Branch {
      std::span<std::uint32_t> members;
      std::size_t depth;
    };
    std::vector<Branch> branches{{members_, 0}};
    std::vector<Node> nodes;
    while (nodes.size() < branches.size()) {
      const auto [members, depth] = branches[nodes.size()];
      std::ranges::fill(totals_, 0);
      for (const std::uint32_t sample : members) totals_[classes_[sample]] += weights_[sample];
      const auto most = std::ranges::max_element(totals_);
      const bool pure = *most == std::accumulate(totals_.begin(), totals_.end(), 0.0);
      const Split split =
          pure || (options_.max_depth > 0 && depth == options_.max_depth) ? Split{} : best_split(members);
      if (split.purity == 0) {
        nodes.push_back({.next = static_cast<std::uint32_t>(most - totals_.begin())});
        continue;
      }
      const Column& column = columns_[split.band];
      const auto goes_left = [&](std::uint32_t sample) { return column.ranks[sample] <= split.below; };
      const auto middle = std::partition(members.begin(), members.end(), goes_left);
      const float below = column.distinct[split.below], above = column.distinct[split.above];
      const float halfway = below / 2 + above / 2;
      nodes.push_back({static_cast<std::int32_t>(split.band),
                       halfway >= below && halfway < above ? halfway : below,
                       static_cast<std::uint32_t>(branches.size())});
      branches.push_back({{members.begin(), middle}, depth + 1});
      branches.push_back({{middle, members.end()}, depth + 1});
    }
    return nodes;
  }

 private:
  struct Split {
    double purity = 0;
    std::size_t band = 0;
    std::uint64_t below = 0, above = 0;  ///< The ranks on its two sides.
  };

  /// Bands that cannot split these samples do not count as drawn.
  Split best_split(std::span<const std::uint32_t> members) {
    Split best;
    auto wanted = static_cast<std::size_t>(std::sqrt(static_cast<double>(bands_.size())));
    for (std::size_t drawn = 0; drawn < bands_.size() && wanted > 0; ++drawn) {
      std::swap(bands_[drawn], bands_[drawn + random_.below(bands_.size() - drawn)]);
      const Split split = best_split_of(bands_[drawn], members);
      wanted -= split.purity > 0;
      if (split.purity > best.purity) best = split;
    }
    return best;
  }

  /// A key holds a sample's rank, weight and class. The order among equal ranks does not matter.
  void sort_keys(const Column& column, std::span<const std::uint32_t> members) {
    const auto key_of = [&](std::uint32_t sample) {
      return std::uint64_t{column.ranks[sample]} << 32 | weights_[sample] << 8 | classes_[sample];
    };
    keys_.resize(members.size());
    if (column.distinct.size() > 16 * members.size()) {
      std::ranges::transform(members, keys_.begin(), key_of);
      std::sort(keys_.begin(), keys_.end());
      return;
    }
    ends_.assign(column.distinct.size(), 0);
    for (const std::uint32_t sample : members) ++ends_[column.ranks[sample]];
    std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
    for (const std::uint32_t sample : members) keys_[--ends_[column.ranks[sample]]] = key_of(sample);
  }

  Split best_split_of(std::size_t band, std::span<const std::uint32_t> members) {
    sort_keys(columns_[band], members);
    on_left_.assign(totals_.size(), 0);
    double left = 0, right = std::accumulate(totals_.begin(), totals_.end(), 0.0);
    double left_squares = 0,
           right_squares = std::inner_product(totals_.begin(), totals_.end(), totals_.begin(), 0.0);
    Split best;
    for (std::size_t taken = 1; taken < keys_.size() && keys_.size() - taken >= options_.min_leaf; ++taken) {
      const std::uint64_t key = keys_[taken - 1], below = key >> 32, above = keys_[taken] >> 32;
      const double weight = static_cast<std::uint32_t>(key) >> 8;
      double& moved = on_left_[key & 255];
      left_squares += weight * (2 * moved + weight);
      right_squares -= weight * (2 * (totals_[key & 255] - moved) - weight);
      moved += weight;
      left += weight;
      right -= weight;
      if (below == above || taken < options_.min_leaf) continue;
      const double purity = left_squares / left + right_squares / right;
      if (purity > best.purity) best = {purity, band, below, above};
    }
    return best;
  }

  const std::vector<std::uint8_t>& classes_;
  const std::vector<Column>& columns_;
  const TrainOptions& options_;
  Random random_;
  std::vector<std::uint32_t> weights_;  ///< How often the bootstrap drew each sample.
  std::vector<std::uint32_t> members_;
  std::vector<std::size_t> bands_;
  std::vector<double> totals_;  ///< The weight of each class in the node at hand.
  std::vector<double> on_left_;
  std::vector<std::uint64_t> keys_;
  std::vector<std::uint32_t> ends_;
};

}  // namespace

std::vector<std::vector<Node>> grow_forest(const Samples& samples, const TrainOptions& options) {
  std::vector<Column> columns;
  for (std::size_t band = 0; band < samples.schema.bands.size(); ++band)
    columns.push_back(column_of(samples, band));
  std::vector<std::vector<Node>> trees(options.trees);
  std::atomic<std::size_t> taken = 0;
  const auto work = [&] {
    for (std::size_t tree = taken++; tree < trees.size(); tree = taken++) {
      trees[tree] = Grower{samples, columns, options, tree}.grow();
    }
  };
  std::vector<std::future<void>> threads(std::min(core_count(), trees.size()));
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, work);
  for (std::future<void>& thread : threads) thread.get();
  return trees;
}

}  // namespace kernwerk::classify
