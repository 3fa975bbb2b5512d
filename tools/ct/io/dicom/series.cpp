#include "series.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "../../compute/vectors.hpp"
#include "../stream.hpp"

namespace kernwerk::ct {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t preamble = 128, mark = 4;
constexpr std::size_t max_files = 200'000;
constexpr std::size_t max_listed = 100;

/// A slice that is cut before its mark is known only by its name, or by holding no text.
bool is_stump(const fs::path& file, std::string_view beginning) {
  const std::string ending = file.extension(), name = file.filename();
  if (ending == ".dcm" || ending == ".DCM" || ending == ".IMA") return true;
  const bool numbered = name.find_first_of("0123456789") != std::string::npos &&
                        ending.find_first_not_of(".0123456789") == std::string::npos;
  return beginning.size() < preamble + mark && numbered &&
         (beginning.size() < 4 || beginning.find('\0') != std::string_view::npos);
}

std::vector<fs::path> dicom_files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  std::size_t seen = 0;
  for (fs::recursive_directory_iterator entry{folder}; entry != end(entry); ++entry) {
    const fs::path& file = entry->path();
    if (++seen > max_files)
      refuse(fmt::format("it holds more than {} files; name a folder within it", max_files));
    if (file.filename().string().starts_with('.') || file.filename() == "__MACOSX") {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file() || !entry->exists()) {
      try {
        const std::string beginning = Stream{file}.read_up_to(preamble + mark);
        if (is_dicom(beginning)) {
          files.push_back(file);
        } else if (is_stump(file, beginning)) {
          refuse("it is cut short, or is not DICOM");
        }
      } catch (const Error& error) {
        refuse(file.string() + ": " + error.what());
      }
    }
  }
  std::ranges::sort(files);
  return files;
}

bool alike(const Slice& a, const Slice& b) {
  const auto near = [](const Vector& u, const Vector& v) { return length(u - v) < 2e-4 * length(u); };
  return a.scout == b.scout && a.columns == b.columns && a.rows == b.rows && near(a.across, b.across) &&
         near(a.down, b.down);
}

std::string listing(const std::vector<std::vector<Slice>>& groups, const std::vector<fs::path>& files) {
  std::string text;
  for (std::size_t n = 0; n < std::min(groups.size(), max_listed); ++n) {
    const Slice& first = groups[n].front();
    const Vector normal = unit(cross(first.across, first.down));
    const char* plane = std::abs(normal[2]) > 0.7   ? "axial"
                        : std::abs(normal[1]) > 0.7 ? "coronal"
                        : std::abs(normal[0]) > 0.7 ? "sagittal"
                                                    : "oblique";
    text += fmt::format("\n  {}: {} x {} x {}, {}{}{}, pixels of {:.3g} mm, series number {}, as in {}",
                        n + 1, first.columns, first.rows, groups[n].size(), plane,
                        first.scout ? " scout" : "", first.ct ? "" : ", not CT", length(first.across),
                        first.series_number, files[first.file].string());
  }
  return groups.size() > max_listed ? text + "\n  and more" : text;
}

}  // namespace

bool is_dicom(std::string_view beginning) {
  if (beginning.size() >= preamble + mark && beginning.substr(preamble, mark) == "DICM") return true;
  // Old files begin with their first element, which is one of the first in group 2 or 8.
  return beginning.size() >= 8 && (beginning[0] == 2 || beginning[0] == 8) && beginning[1] == 0 &&
         beginning[3] == 0 && static_cast<unsigned char>(beginning[2]) <= 0x20;
}

Series find_series(const fs::path& path, const ReadOptions& options) {
  const std::vector<fs::path> files = is_directory(path) ? dicom_files_in(path) : std::vector{path};
  std::vector<std::vector<Slice>> groups;
  std::multimap<std::size_t, std::size_t> groups_by_hash;
  std::vector<std::size_t> unplaced;
  read_in_isolation(files, send_slices, [&](std::size_t file, std::string_view message) {
    Slice slice;
    std::memcpy(&slice, message.data(), sizeof slice);
    slice.file = file;
    if (!slice.placed) return unplaced.push_back(file);
    const auto [first, last] = groups_by_hash.equal_range(slice.series_hash);
    const auto own =
        std::find_if(first, last, [&](const auto& entry) { return alike(groups[entry.second][0], slice); });
    if (own != last) return groups[own->second].push_back(slice);
    groups_by_hash.emplace(slice.series_hash, groups.size());
    groups.push_back({slice});
  });

  if (groups.empty())
    refuse(unplaced.empty() ? "it holds no DICOM image"
                            : "it holds no grey DICOM image with a position, an orientation and a spacing");
  if (!unplaced.empty()) {
    tell(options, fmt::format("images in colour or without a position are left out: {}, as in {}",
                              unplaced.size(), files[unplaced[0]].string()));
  }
  std::ranges::stable_sort(groups, {}, [](const auto& group) { return group[0].series_number; });
  if (options.series > groups.size())
    refuse(fmt::format("it has no series {}, only these:{}", options.series, listing(groups, files)));
  if (options.series > 0) return {groups[options.series - 1], files};
  if (groups.size() == 1) return {groups[0], files};
  const auto is_scan = [](const auto& group) { return !group[0].scout; };
  if (std::ranges::count_if(groups, is_scan) != 1) {
    refuse(fmt::format("it holds {} series; choose one with --series N:{}", groups.size(),
                       listing(groups, files)));
  }
  tell(options, "its scout images are left out");
  return {*std::ranges::find_if(groups, is_scan), files};
}

}  // namespace kernwerk::ct
