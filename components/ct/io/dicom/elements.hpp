#pragma once

// A DICOM file's elements, through GDCM.

#include <gdcmDataSet.h>
#include <gdcmSequenceOfItems.h>

#include <cstring>
#include <fstream>
#include <optional>

#include "../readers.hpp"

namespace kernwerk::ct {

inline constexpr auto cut_short = "it is damaged or cut short";

inline std::string_view bytes_of(const gdcm::DataSet& set, const gdcm::Tag& tag) {
  const gdcm::ByteValue* value = set.FindDataElement(tag) ? set.GetDataElement(tag).GetByteValue() : nullptr;
  return value ? std::string_view{value->GetPointer(), value->GetLength()} : "";
}

inline std::string text_of(const gdcm::DataSet& set, const gdcm::Tag& tag) {
  std::string text{bytes_of(set, tag)};
  text.erase(text.find_last_not_of(std::string_view{" \0", 2}) + 1);
  return text;
}

template <class Number>
std::optional<Number> binary_of(const gdcm::DataSet& set, const gdcm::Tag& tag) {
  const std::string_view bytes = bytes_of(set, tag);
  if (bytes.size() != sizeof(Number)) return {};
  Number value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

inline std::vector<gdcm::DataSet> items_of(const gdcm::DataSet& set, const gdcm::Tag& tag) {
  std::vector<gdcm::DataSet> items;
  if (!set.FindDataElement(tag)) return items;
  const gdcm::SmartPointer<gdcm::SequenceOfItems> sequence = set.GetDataElement(tag).GetValueAsSQ();
  for (std::size_t n = 1; sequence && n <= sequence->GetNumberOfItems(); ++n) {
    items.push_back(sequence->GetItem(n).GetNestedDataSet());
  }
  return items;
}

/// GDCM takes what there is of a file that is cut short, so its reading is watched.
class WatchedFile : public std::filebuf {
 public:
  explicit WatchedFile(const std::filesystem::path& path) {
    if (!open(path, std::ios::in | std::ios::binary)) refuse(std::strerror(errno));
  }

  bool ran_out() const { return ran_out_; }

 private:
  std::streamsize xsgetn(char* to, std::streamsize wanted) override {
    constexpr std::streamsize tag_bytes = 4;
    const std::streamsize got = std::filebuf::xsgetn(to, wanted);
    // A whole file ends where one more tag would begin.
    ran_out_ |= got < wanted && (got > 0 || wanted > tag_bytes);
    return got;
  }

  bool ran_out_ = false;
};

}  // namespace kernwerk::ct
