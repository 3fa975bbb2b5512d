// nifti_clib interprets the header, but does not read the file: its own reader may take the voxels of a
// neighbour with a similar name, and pads a file that is cut short.

#include <fmt/core.h>
#include <nifti2_io.h>

#include <algorithm>
#include <cstring>

#include "../compute/vectors.hpp"
#include "voxels.hpp"

namespace kernwerk::ct {
namespace {

struct Description {
  std::unique_ptr<nifti_image, void (*)(nifti_image*)> image;
  Encoding::Kind kind;
  Vector pixdim;  ///< Without signs, and 0 where the header has none.
};

Encoding::Kind kind_of(int datatype) {
  const auto is = [&](std::initializer_list<int> types) { return std::ranges::count(types, datatype) > 0; };
  if (is({DT_INT8, DT_INT16, DT_INT32, DT_INT64})) return Encoding::signed_integer;
  if (is({DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64})) return Encoding::unsigned_integer;
  if (is({DT_FLOAT32, DT_FLOAT64})) return Encoding::real;
  refuse(std::string{"its voxels are of type "} + nifti_datatype_string(datatype));
}

/// Leaves the stream at the voxels. nifti_clib repairs impossible lengths without a word, and prints what it
/// cannot repair, so the header is checked first.
template <class Header>
Description describe(Stream& stream, std::int32_t first_word, int version,
                     nifti_image* convert(Header, const char*)) {
  Header stored{.sizeof_hdr = first_word};
  stream.read(reinterpret_cast<char*>(&stored) + sizeof first_word, sizeof stored - sizeof first_word);
  Header header = stored;
  if (first_word != sizeof header) swap_nifti_header(&header, version);
  if (header.magic[0] != 'n' || header.magic[1] != '+') {
    refuse("it is the header of a .hdr and .img pair; convert the pair to one .nii file");
  }
  const auto axes = header.dim[0];
  if (axes < 1 || axes > 7 || *std::min_element(header.dim + 1, header.dim + 1 + axes) < 1 ||
      !(header.vox_offset >= 0 && header.vox_offset < (1 << 30))) {
    refuse("its header is damaged");
  }
  const Encoding::Kind kind = kind_of(header.datatype);
  Description description{{convert(stored, nullptr), nifti_image_free}, kind, {}};
  if (!description.image) refuse("its header is damaged");
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (std::isfinite(header.pixdim[axis + 1])) description.pixdim[axis] = std::abs(header.pixdim[axis + 1]);
  }
  // By the standard, an offset that lies before the end of the extender means its end.
  const std::size_t least_offset = sizeof header + sizeof(nifti1_extender);
  stream.skip(std::max(static_cast<std::size_t>(header.vox_offset), least_offset) - sizeof header);
  return description;
}

Description read_header(Stream& stream) {
  std::int32_t size = 0;
  stream.read(&size, sizeof size);
  const auto is = [&](std::uint32_t bytes) {
    return static_cast<std::uint32_t>(size) == bytes ||
           static_cast<std::uint32_t>(size) == __builtin_bswap32(bytes);
  };
  if (is(sizeof(nifti_1_header))) return describe(stream, size, 1, nifti_convert_n1hdr2nim);
  if (is(sizeof(nifti_2_header))) return describe(stream, size, 2, nifti_convert_n2hdr2nim);
  refuse("it is cut short, or is not a DICOM, NIfTI, NRRD or MetaImage file");
}

double millimetres_of(const nifti_image& image) {
  return image.xyz_units == NIFTI_UNITS_METER ? 1e3 : image.xyz_units == NIFTI_UNITS_MICRON ? 1e-3 : 1;
}

Grid grid_by(const nifti_dmat44& to_ras, const nifti_image& image) {
  Grid grid;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    grid.size[axis] = axis < Size{image.ndim} ? std::size_t{Size{image.dim[axis + 1]}} : 1;
    grid.origin[axis] = to_ras.m[axis][3];
    for (std::size_t index = 0; index < 3; ++index) grid.steps[index][axis] = to_ras.m[axis][index];
  }
  const double millimetres = millimetres_of(image);
  rescale(grid, {-millimetres, -millimetres, millimetres});
  return grid;
}

/// The side of the patient towards which each axis runs, such as "RAS".
std::string sides_of(const Grid& grid) {
  std::string sides;
  for (const Vector& step : grid.steps) {
    const std::size_t c =
        Size{std::ranges::max_element(step, {}, [](double v) { return std::abs(v); }) - step.begin()};
    sides += (step[c] > 0 ? "LPS" : "RAI")[c];
  }
  return sides;
}

/// An sform into another space, such as an atlas's, may well be turned against the qform, but not mirrored.
bool point_apart(const Grid& sform, const Grid& qform, bool one_space) {
  const auto handedness = [](const Rows& steps) { return dot(steps[0], cross(steps[1], steps[2])) > 0; };
  if (std::ranges::min(sform.size) == 1) return false;
  if (handedness(sform.steps) != handedness(qform.steps)) return true;
  const auto within_45_degrees = [](const Vector& a, const Vector& b) { return dot(unit(a), unit(b)) > 0.7; };
  return one_space && !std::ranges::equal(sform.steps, qform.steps, within_45_degrees);
}

Grid grid_of(const Description& description, const ReadOptions& options) {
  const nifti_image& image = *description.image;
  for (int axis = 4; axis <= image.ndim; ++axis) {
    if (image.dim[axis] > 1) refuse("it holds several volumes");
  }
  const bool has_sform = image.sform_code > 0, has_qform = image.qform_code > 0;
  if (options.geometry == Geometry::matrix && !has_sform) refuse("it has no sform");
  if (options.geometry == Geometry::qform && !has_qform) refuse("it has no qform");
  const Vector pixdim = millimetres_of(image) * description.pixdim;
  Grid qform = grid_by(image.qto_xyz, image);
  if (!has_sform || options.geometry == Geometry::qform) {
    if (!has_qform) tell(options, no_orientation);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (pixdim[axis] == 0 && qform.size[axis] > 1)
        refuse("its pixdim gives voxels of " + voxel_size_text(pixdim));
    }
    // nifti_clib takes a negative side as 1.
    if (contradicts(qform, pixdim)) set_spacing(qform, pixdim);
    return qform;
  }
  Grid sform = grid_by(image.sto_xyz, image);
  sform.check();
  if (options.geometry == Geometry::spacing) set_spacing(sform, pixdim);
  if (options.geometry != Geometry::all) return sform;
  if (has_qform && point_apart(sform, qform, image.sform_code == image.qform_code)) {
    refuse(fmt::format(
        "its sform has the axes {} and voxels of {}, but its qform and pixdim have {} and {}; choose "
        "with --geometry sform or --geometry qform",
        sides_of(sform), voxel_size_text(sform), sides_of(qform), voxel_size_text(pixdim)));
  }
  if (contradicts(sform, pixdim)) {
    refuse(
        fmt::format("its sform gives voxels of {}, but its pixdim gives {}; choose with --geometry sform or "
                    "--geometry {}",
                    voxel_size_text(sform), voxel_size_text(pixdim), has_qform ? "qform" : "pixdim"));
  }
  return sform;
}

}  // namespace

Reading read_nifti(const std::filesystem::path& path, const ReadOptions& options) {
  constexpr int most_significant_first = 2;
  Stream stream{path};
  if (Stream{path}.read_up_to(2) == "\x1f\x8b") stream.decompress();
  const Description description = read_header(stream);
  const nifti_image& image = *description.image;
  const bool rescaled = image.scl_slope != 0;
  const Encoding encoding{description.kind, Size{image.nbyper}, image.byteorder == most_significant_first,
                          rescaled ? image.scl_slope : 1, rescaled ? image.scl_inter : 0};
  return read_voxels(stream, grid_of(description, options), encoding, options);
}

}  // namespace kernwerk::ct
