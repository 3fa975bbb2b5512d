#include "series.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "../../compute/vectors.hpp"
#include "../stream.hpp"
#include "directory.hpp"
#include "passes.hpp"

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

struct Sources {
  std::vector<fs::path> files;
  std::vector<ListedSeries> listed;
};

/// A DICOMDIR in the folder says only which files must be there, since it may lack some that were added.
Sources sources_in(const fs::path& folder) {
  std::vector<fs::path> files, directories;
  std::size_t seen = 0;
  for (fs::recursive_directory_iterator entry{folder}; entry != end(entry); ++entry) {
    const fs::path& file = entry->path();
    if (++seen > max_files)
      refuse(fmt::format("it holds more than {} files; name a folder within it", max_files));
    if (file.filename().string().starts_with('.') || file.filename() == "__MACOSX") {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file() || !entry->exists()) {
      try {
        const std::string beginning = Stream{file}.read_up_to(directory_mark_bytes);
        if (is_dicom_directory(beginning)) {
          directories.push_back(file);
        } else if (is_dicom(beginning)) {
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
  Sources sources{std::move(files)};
  for (const fs::path& directory : directories)
    std::ranges::move(read_dicom_directory(directory), std::back_inserter(sources.listed));
  return sources;
}

Sources sources_of(const fs::path& path) {
  if (is_directory(path)) return sources_in(path);
  if (!is_dicom_directory(Stream{path}.read_up_to(directory_mark_bytes))) return {{path}};
  Sources sources{.listed = read_dicom_directory(path)};
  std::set<fs::path> files;
  for (const ListedSeries& series : sources.listed)
    files.insert(series.present.begin(), series.present.end());
  sources.files.assign(files.begin(), files.end());
  return sources;
}

/// Missing files are an error if they may belong to the chosen slices, or if nothing is left to choose.
void check_complete(const Sources& sources, const std::vector<Slice>& chosen, const ReadOptions& options) {
  std::set<fs::path> used;
  for (const Slice& slice : chosen) used.insert(sources.files[slice.file].lexically_normal());
  const auto is_used = [&](const fs::path& file) { return used.contains(file.lexically_normal()); };
  std::vector<fs::path> unneeded;
  for (const auto& [directory, present, missing] : sources.listed) {
    if (missing.empty()) continue;
    if (chosen.empty() || std::ranges::any_of(present, is_used)) {
      refuse(fmt::format(
          "{}: {} of the {} files that it lists for the series are missing, such as {}; copy them too, "
          "or name a folder that does not hold this DICOMDIR",
          directory.string(), missing.size(), missing.size() + present.size(), missing[0].string()));
    }
    unneeded.insert(unneeded.end(), missing.begin(), missing.end());
  }
  if (!unneeded.empty())
    tell(options, fmt::format("files of other series are missing: {}, such as {}", unneeded.size(),
                              unneeded[0].string()));
}

bool alike(const Slice& a, const Slice& b) {
  const auto near = [](const Vector& u, const Vector& v) { return length(u - v) < 2e-4 * length(u); };
  return a.scout == b.scout && a.columns == b.columns && a.rows == b.rows && near(a.across, b.across) &&
         near(a.down, b.down);
}

/// By series number, with scouts after the scans of the same number.
std::vector<Pass> passes_in(const std::vector<fs::path>& files, std::vector<std::size_t>& unplaced) {
  std::vector<std::vector<Slice>> groups;
  std::multimap<std::size_t, std::size_t> groups_by_hash;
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
  std::ranges::stable_sort(groups, {}, [](const auto& group) {
    return std::pair{group[0].series_number, group[0].scout};
  });
  std::vector<Pass> passes;
  for (auto& group : groups)
    std::ranges::move(split_into_passes(std::move(group)), std::back_inserter(passes));
  return passes;
}

/// What --series calls each pass: its series number, where that is its own. Passes that share the number 3
/// are 301, 302 and so on, or 1, 2 and so on if there is no other series. No pass takes another series'
/// number.
std::vector<std::size_t> numbers_for(const std::vector<Pass>& passes) {
  std::map<std::size_t, std::array<std::size_t, 2>> scans_and_scouts;
  for (const Pass& pass : passes) ++scans_and_scouts[pass.slices[0].series_number][pass.slices[0].scout];
  std::vector<std::size_t> numbers;
  std::size_t last_made = 0;
  for (const Pass& pass : passes) {
    const std::size_t own = pass.slices[0].series_number;
    const auto [scans, scouts] = scans_and_scouts[own];
    if (own > 0 && (pass.slices[0].scout ? scans + scouts : scans) == 1) {
      numbers.push_back(own);
    } else if (scans_and_scouts.size() == 1 && scans != 1) {
      numbers.push_back(numbers.size() + 1);
    } else {
      last_made = std::max(last_made, 100 * own) + 1;
      while (scans_and_scouts.contains(last_made)) ++last_made;
      numbers.push_back(last_made);
    }
  }
  return numbers;
}

std::string description_of(const Pass& pass, const std::vector<fs::path>& files) {
  const Slice& first = pass.slices.front();
  const Vector normal = unit(cross(first.across, first.down));
  const char* plane = std::abs(normal[2]) > 0.7   ? "axial"
                      : std::abs(normal[1]) > 0.7 ? "coronal"
                      : std::abs(normal[0]) > 0.7 ? "sagittal"
                                                  : "oblique";
  return fmt::format("{} x {} x {}, {}{}{}{}{}, pixels of {:.3g} mm, as in {}", first.columns, first.rows,
                     pass.slices.size(), plane, first.scout ? " scout" : "",
                     first.other_quantity[0] ? ", " : "", first.other_quantity.data(), pass.traits,
                     length(first.across), files[first.file].string());
}

Pass& choose(std::vector<Pass>& passes, const std::vector<fs::path>& files, const ReadOptions& options) {
  const std::vector<std::size_t> numbers = numbers_for(passes);
  const auto listing = [&] {
    std::string text;
    for (std::size_t n = 0; n < std::min(passes.size(), max_listed); ++n)
      text += fmt::format("\n  --series {}: {}", numbers[n], description_of(passes[n], files));
    return passes.size() > max_listed ? text + "\n  and more" : text;
  };
  if (options.series > 0) {
    const std::size_t place = Size{std::ranges::find(numbers, options.series) - numbers.begin()};
    if (place == numbers.size())
      refuse(fmt::format("it has no series {} to choose, only these:{}", options.series, listing()));
    if (passes.size() > 1) tell(options, "reading " + description_of(passes[place], files));
    return passes[place];
  }
  if (passes.size() == 1) return passes[0];
  const auto is_scan = [](const Pass& pass) { return !pass.slices[0].scout; };
  if (std::ranges::count_if(passes, is_scan) != 1)
    refuse(fmt::format("it holds {} series or acquisitions; choose one:{}", passes.size(), listing()));
  tell(options, "its scout images are left out");
  return *std::ranges::find_if(passes, is_scan);
}

}  // namespace

bool is_dicom(std::string_view beginning) {
  if (beginning.size() >= preamble + mark && beginning.substr(preamble, mark) == "DICM") return true;
  // Old files begin with their first element, which is one of the first in group 2 or 8.
  return beginning.size() >= 8 && (beginning[0] == 2 || beginning[0] == 8) && beginning[1] == 0 &&
         beginning[3] == 0 && static_cast<unsigned char>(beginning[2]) <= 0x20;
}

Series find_series(const fs::path& path, const ReadOptions& options) {
  const Sources sources = sources_of(path);
  const std::vector<fs::path>& files = sources.files;
  std::vector<std::size_t> unplaced;
  std::vector<Pass> passes = passes_in(files, unplaced);
  if (passes.empty()) {
    check_complete(sources, {}, options);
    refuse(unplaced.empty() ? "it holds no DICOM image"
                            : "it holds no grey DICOM image with a position, an orientation and a spacing");
  }
  if (!unplaced.empty()) {
    tell(options, fmt::format("images in colour or without a position are left out: {}, as in {}",
                              unplaced.size(), files[unplaced[0]].string()));
  }
  Pass& pass = choose(passes, files, options);
  check_complete(sources, pass.slices, options);
  if (pass.repeated > 0)
    tell(options,
         fmt::format("slices are left out where one acquisition overlaps the next: {}", pass.repeated));
  return {std::move(pass.slices), files};
}

}  // namespace kernwerk::ct
