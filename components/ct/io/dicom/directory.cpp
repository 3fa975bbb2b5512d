#include "directory.hpp"

#include <fmt/core.h>
#include <gdcmReader.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "elements.hpp"
#include "isolate.hpp"

namespace kernwerk::ct {
namespace {

const gdcm::Tag first_record{0x0004, 0x1200}, record_list{0x0004, 0x1220};
const gdcm::Tag next_record{0x0004, 0x1400}, record_in_use{0x0004, 0x1410}, lower_record{0x0004, 0x1420};
const gdcm::Tag record_type{0x0004, 0x1430}, listed_file{0x0004, 0x1500};

std::uint32_t link_of(const gdcm::DataSet& set, const gdcm::Tag& tag) {
  return binary_of<std::uint32_t>(set, tag).value_or(0);
}

/// For each record, a number that it shares with its siblings. Records point at each other by their offsets
/// in the file, which GDCM does not keep; but each is pointed at once, so the sorted links are those offsets.
/// If the links do not add up, all records count as siblings.
std::vector<std::size_t> families_of(const gdcm::DataSet& set, const std::vector<gdcm::DataSet>& records,
                                     std::size_t file_bytes) {
  std::vector<std::uint32_t> offsets{link_of(set, first_record)};
  for (const gdcm::DataSet& record : records)
    offsets.insert(offsets.end(), {link_of(record, next_record), link_of(record, lower_record)});
  std::erase(offsets, 0U);
  std::ranges::sort(offsets);
  if (!offsets.empty() && offsets.back() >= file_bytes) refuse(cut_short);
  std::vector<std::size_t> families(records.size());
  if (offsets.size() != records.size()) return families;
  const auto index_of = [&](std::uint32_t offset) -> std::size_t {
    return Size{std::ranges::lower_bound(offsets, offset) - offsets.begin()};
  };
  for (std::size_t parent = 0; parent < records.size(); ++parent) {
    for (std::uint32_t child = link_of(records[parent], lower_record);
         child != 0 && families[index_of(child)] == 0;
         child = link_of(records[index_of(child)], next_record)) {
      families[index_of(child)] = parent + 1;
    }
  }
  return families;
}

/// Sends for each image its family's number, a space, and its file's names between backslashes.
void send_listed_images(const std::filesystem::path& file, const Send& send) {
  WatchedFile watched{file};
  std::istream stream{&watched};
  gdcm::Reader reader;
  reader.SetStream(stream);
  if (!reader.Read() || watched.ran_out()) refuse(cut_short);
  const gdcm::DataSet& set = reader.GetFile().GetDataSet();
  if (!set.FindDataElement(record_list)) refuse(cut_short);
  const std::vector<gdcm::DataSet> records = items_of(set, record_list);
  const std::vector<std::size_t> families = families_of(set, records, file_size(file));
  for (std::size_t n = 0; n < records.size(); ++n) {
    const std::string names = text_of(records[n], listed_file);
    const bool in_use = binary_of<std::uint16_t>(records[n], record_in_use).value_or(1) != 0;
    if (in_use && text_of(records[n], record_type) == "IMAGE" && !names.empty())
      send(fmt::format("{} {}", families[n], names));
  }
}

/// As the standard has it: in capitals, and without the ".;1" that some systems show for a disc's files.
std::string standard_name(std::string name) {
  if (name.ends_with(";1")) name.resize(name.size() - 2);
  if (name.ends_with('.')) name.pop_back();
  for (char& c : name) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return name;
}

/// Reads each folder at most once.
class NameFinder {
 public:
  /// The entry of that name, or else the one that is spelt like it.
  std::filesystem::path find(const std::filesystem::path& folder, const std::string& name) {
    std::error_code ignored;
    if (exists(folder / name, ignored)) return folder / name;
    const auto [known, is_new] = folders_.try_emplace(folder);
    auto& names = known->second;
    if (is_new) {
      for (const auto& entry : std::filesystem::directory_iterator{folder / ".", ignored})
        names.emplace(standard_name(entry.path().filename()), entry.path().filename());
    }
    const std::string wanted = standard_name(name);
    if (names.count(wanted) > 1)
      refuse("several names differ from " + (folder / name).string() + " only in their letter case");
    return folder / (names.contains(wanted) ? names.find(wanted)->second : name);
  }

 private:
  std::map<std::filesystem::path, std::multimap<std::string, std::string>> folders_;
};

}  // namespace

bool is_dicom_directory(std::string_view beginning) {
  return is_dicom(beginning) && beginning.find("1.2.840.10008.1.3.10") != std::string_view::npos;
}

std::vector<ListedSeries> read_dicom_directory(const std::filesystem::path& file) {
  std::map<std::string, ListedSeries> by_family;
  NameFinder finder;
  try {
    read_in_isolation({file}, send_listed_images, [&](std::size_t, std::string_view message) {
      const std::size_t space = message.find(' ');
      std::string names{message.substr(space + 1)};
      std::ranges::replace(names, '/', '\\');
      std::filesystem::path image = file.parent_path();
      std::istringstream list{names};
      for (std::string name; std::getline(list, name, '\\');) {
        if (name == "..") refuse("it lists a file outside its folder");
        image = finder.find(image, name.erase(name.find_last_not_of(' ') + 1));
      }
      ListedSeries& series = by_family[std::string{message.substr(0, space)}];
      series.directory = file;
      std::error_code ignored;
      (is_regular_file(image, ignored) ? series.present : series.missing).push_back(image);
    });
  } catch (const Error& error) {
    refuse(std::string{error.what()} +
           "; to read the images without this DICOMDIR, name a folder that does not hold it");
  }
  std::vector<ListedSeries> listed;
  listed.reserve(by_family.size());
  for (auto& [family, series] : by_family) listed.push_back(std::move(series));
  return listed;
}

}  // namespace kernwerk::ct
