#pragma once

// The names and units that the columns of a CSV file, or the keys of a JSON object, may have.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace kernwerk::ct {

/// Fields hold millimetres, degrees, HU, and shares per millimetre.
enum class Quantity { plain, length, angle, hounsfield, per_length };

/// What a column or a key stands for.
struct Meaning {
  std::vector<std::string> fields;  ///< Several for a JSON array.
  double factor = 1;                ///< From its unit to that of the fields.
};

class Schema {
 public:
  void add(const std::string& field, const std::vector<std::string>& other_names = {},
           Quantity quantity = Quantity::plain);

  /// For a key whose array holds several fields.
  void add_array(const std::string& name, const std::vector<std::string>& fields,
                 Quantity quantity = Quantity::plain);

  /// Words that would change a record if they stood in the right column.
  void add_keywords(const std::vector<std::string>& words) { keywords_.insert(words.begin(), words.end()); }

  /// A unit may follow the name, as in "SAD (cm)", "sad [cm]", "sad/cm", "SAD in cm" and "sad_cm".
  std::optional<Meaning> find(std::string_view name) const;

  /// Whether a value under an unknown name may be meant to count: numbers, a keyword, or an unusual unit.
  bool may_matter(std::string_view value) const;

  /// Those that `add` was given, in order.
  const std::vector<std::string>& fields() const { return fields_; }

 private:
  struct Entry {
    std::vector<std::string> fields;
    Quantity quantity;
  };

  std::map<std::string, Entry> entries_;
  std::vector<std::string> fields_;
  std::set<std::string> keywords_;
};

/// Whether the name is one such as "id" or "note", whose values only tell records apart.
bool names_a_label(std::string_view name);

}  // namespace kernwerk::ct
