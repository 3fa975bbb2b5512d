#pragma once

// Lists that people keep as CSV or as JSON: poses, and the points of a transfer function.

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "schema.hpp"

namespace kernwerk::ct {

/// A row or an object.
class Record {
 public:
  void set(const std::string& field, const std::string& text, std::optional<double> number);

  bool has(const std::string& field) const { return values_.contains(field); }
  const std::string& text(const std::string& field) const;
  double number(const std::string& field) const;
  double number(const std::string& field, double usual) const { return has(field) ? number(field) : usual; }

 private:
  std::map<std::string, std::pair<std::string, std::optional<double>>> values_;
};

struct RecordList {
  std::string
      name;  ///< The key under which a JSON object may hold the list. Its other keys count for each item.
  std::string bare;  ///< The key that an item stands for if it is an array.
  Schema schema;
};

/// Goes by the file's `text`. An error from `use` gets the record's place put before it. So that
/// nothing is dropped that was meant to count, numbers under an unknown name are an error.
void read_records(const std::string& file, const std::string& text, const RecordList& list,
                  const std::function<void(const Record&)>& use);

}  // namespace kernwerk::ct
