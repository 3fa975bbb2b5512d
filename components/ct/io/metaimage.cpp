// MetaImage: lines of "Name = value" up to ElementDataFile, and the voxels after them or in another file.

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include "voxels.hpp"

namespace kernwerk::ct {
namespace {

constexpr std::size_t max_header_bytes = 1 << 20;

using Names = std::initializer_list<const char*>;

std::string trimmed(std::string text) {
  text.erase(text.find_last_not_of(" \t\r") + 1);
  return text.erase(0, text.find_first_not_of(" \t"));
}

class Header {
 public:
  explicit Header(const std::filesystem::path& path) {
    std::istringstream lines{Stream{path}.read_up_to(max_header_bytes)};
    for (std::string line; !fields_.contains("ElementDataFile"); bytes_ += line.size() + 1) {
      if (!std::getline(lines, line)) refuse("its header is cut short");
      const std::size_t equals = line.find('=');
      if (equals != std::string::npos)
        fields_[trimmed(line.substr(0, equals))] = trimmed(line.substr(equals + 1));
    }
  }

  std::size_t bytes() const { return bytes_; }

  /// The first of several names for one field; empty if there is none.
  std::string text(Names names) const {
    for (const char* name : names) {
      if (fields_.contains(name)) return fields_.at(name);
    }
    return {};
  }

  bool is_true(Names names) const { return text(names).find_first_of("Tt1") == 0; }

  /// As many as `usual` has, which stands in for a missing field.
  std::vector<double> numbers(Names names, std::vector<double> usual) const {
    std::istringstream words{text(names)};
    if (words.view().empty()) return usual;
    words.imbue(std::locale::classic());
    for (double& number : usual) words >> number;
    if (!words || !words.eof())
      refuse(std::string{*names.begin()} + " must be " + std::to_string(usual.size()) + " numbers");
    return usual;
  }

  double number(Names names, double usual) const { return numbers(names, {usual})[0]; }

 private:
  std::map<std::string, std::string> fields_;
  std::size_t bytes_ = 0;
};

Grid grid_of(const Header& header, const ReadOptions& options) {
  if (header.number({"NDims"}, 0) != 3) refuse("it does not have three dimensions");
  if (header.number({"ElementNumberOfChannels"}, 1) != 1) refuse("it holds several volumes");
  const Names matrix_names{"TransformMatrix", "Rotation", "Orientation"};
  if (header.text(matrix_names).empty()) tell(options, no_orientation);
  const Names spacing_names{"ElementSpacing", "ElementSize"};
  if (header.text(spacing_names).empty()) tell(options, no_spacing);
  const auto size = header.numbers({"DimSize"}, {0, 0, 0});
  const auto origin = header.numbers({"Offset", "Position", "Origin"}, {0, 0, 0});
  const auto spacing = header.numbers(spacing_names, {1, 1, 1});
  const auto directions = header.numbers(matrix_names, {1, 0, 0, 0, 1, 0, 0, 0, 1});
  Grid grid;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (size[axis] != std::floor(size[axis])) refuse("DimSize must be whole numbers");
    grid.size[axis] = static_cast<std::size_t>(std::clamp(size[axis], 0.0, 1e15));
    grid.origin[axis] = origin[axis];
    for (std::size_t c = 0; c < 3; ++c) grid.steps[axis][c] = spacing[axis] * directions[3 * axis + c];
  }
  const std::string unit = header.text({"DistanceUnits"});
  const double scale = unit == "?" ? 1 : millimetres_per(unit);
  rescale(grid, {scale, scale, scale});
  grid.check();
  if (options.geometry == Geometry::qform) refuse("only NIfTI has a qform");
  const Vector stated{scale * std::abs(spacing[0]), scale * std::abs(spacing[1]),
                      scale * std::abs(spacing[2])};
  if (options.geometry == Geometry::spacing) set_spacing(grid, stated);
  if (options.geometry == Geometry::all && !header.text(spacing_names).empty() && contradicts(grid, stated)) {
    refuse("its TransformMatrix makes the voxels " + voxel_size_text(grid) +
           ", but its ElementSpacing says " + voxel_size_text(stated) +
           "; choose with --geometry matrix or --geometry spacing");
  }
  return grid;
}

Encoding encoding_of(const Header& header) {
  using enum Encoding::Kind;
  static const std::map<std::string, Encoding> types{{"MET_CHAR", {signed_integer, 1}},
                                                     {"MET_UCHAR", {unsigned_integer, 1}},
                                                     {"MET_SHORT", {signed_integer, 2}},
                                                     {"MET_USHORT", {unsigned_integer, 2}},
                                                     {"MET_INT", {signed_integer, 4}},
                                                     {"MET_UINT", {unsigned_integer, 4}},
                                                     {"MET_LONG", {signed_integer, 4}},
                                                     {"MET_ULONG", {unsigned_integer, 4}},
                                                     {"MET_LONG_LONG", {signed_integer, 8}},
                                                     {"MET_ULONG_LONG", {unsigned_integer, 8}},
                                                     {"MET_FLOAT", {real, 4}},
                                                     {"MET_DOUBLE", {real, 8}}};
  const auto type = types.find(header.text({"ElementType"}));
  if (type == types.end()) refuse("its voxels are of type '" + header.text({"ElementType"}) + "'");
  if (!header.text({"BinaryData"}).empty() && !header.is_true({"BinaryData"})) refuse("its voxels are text");
  return {type->second.kind, type->second.bytes,
          header.is_true({"BinaryDataByteOrderMSB", "ElementByteOrderMSB"}),
          header.number({"ElementToIntensityFunctionSlope"}, 1),
          header.number({"ElementToIntensityFunctionOffset"}, 0)};
}

}  // namespace

Reading read_metaimage(const std::filesystem::path& path, const ReadOptions& options) {
  const Header header{path};
  const Grid grid = grid_of(header, options);
  const Encoding encoding = encoding_of(header);
  const std::string name = header.text({"ElementDataFile"});
  if (name.starts_with("LIST")) refuse("its voxels are in a list of files; join them into one");
  const bool local = name == "LOCAL" || name == "Local" || name == "local";
  try {
    Stream stream{local ? path : path.parent_path() / name};
    const double skipped = header.number({"HeaderSize"}, 0);
    const std::size_t raw_bytes = grid.voxel_count() * encoding.bytes;
    const bool compressed = header.is_true({"CompressedData"});
    // A size of -1 says that the voxels are the file's last bytes.
    const std::size_t first = skipped < 0 && !compressed
                                  ? stream.room() - std::min(stream.room(), raw_bytes)
                                  : static_cast<std::size_t>(std::clamp(skipped, 0.0, 1e15));
    stream.skip(std::max(first, local ? header.bytes() : 0));
    if (compressed) stream.decompress();
    return read_voxels(stream, grid, encoding, options);
  } catch (const Error& error) {
    if (local) throw;
    refuse("its data file " + name + ": " + error.what());
  }
}

}  // namespace kernwerk::ct
