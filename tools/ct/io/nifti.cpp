// nifti_clib interprets the header, but does not read the file: its own reader may take the voxels of a
// neighbour with a similar name, and pads a file that is cut short.

#include <nifti2_io.h>

#include <algorithm>
#include <cstring>

#include "voxels.hpp"

namespace kernwerk::ct {
namespace {

using Description = std::unique_ptr<nifti_image, void (*)(nifti_image*)>;

/// Leaves the stream at the voxels. nifti_clib repairs impossible lengths and offsets without a word, so they
/// are checked first.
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
      !(header.vox_offset >= int{sizeof header} && header.vox_offset < (1 << 30))) {
    refuse("its header is damaged");
  }
  Description image{convert(stored, nullptr), nifti_image_free};
  if (!image) refuse("its header is damaged");
  stream.skip(static_cast<std::size_t>(header.vox_offset) - sizeof header);
  return image;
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

Grid grid_of(const nifti_image& image, const ReadOptions& options) {
  for (int axis = 4; axis <= image.ndim; ++axis) {
    if (image.dim[axis] > 1) refuse("it holds several volumes");
  }
  if (image.sform_code <= 0 && image.qform_code <= 0) tell(options, no_orientation);
  const nifti_dmat44& to_ras = image.sform_code > 0 ? image.sto_xyz : image.qto_xyz;
  Grid grid;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    grid.size[axis] = axis < Size{image.ndim} ? std::size_t{Size{image.dim[axis + 1]}} : 1;
    grid.origin[axis] = to_ras.m[axis][3];
    for (std::size_t index = 0; index < 3; ++index) grid.steps[index][axis] = to_ras.m[axis][index];
  }
  const double millimetres = image.xyz_units == NIFTI_UNITS_METER    ? 1e3
                             : image.xyz_units == NIFTI_UNITS_MICRON ? 1e-3
                                                                     : 1;
  rescale(grid, {-millimetres, -millimetres, millimetres});
  return grid;
}

Encoding::Kind kind_of(int datatype) {
  const auto is = [&](std::initializer_list<int> types) { return std::ranges::count(types, datatype) > 0; };
  if (is({DT_INT8, DT_INT16, DT_INT32, DT_INT64})) return Encoding::signed_integer;
  if (is({DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64})) return Encoding::unsigned_integer;
  if (is({DT_FLOAT32, DT_FLOAT64})) return Encoding::real;
  refuse(std::string{"its voxels are of type "} + nifti_datatype_string(datatype));
}

}  // namespace

Volume read_nifti(const std::filesystem::path& path, const ReadOptions& options) {
  constexpr int most_significant_first = 2;
  Stream stream{path};
  if (Stream{path}.read_up_to(2) == "\x1f\x8b") stream.decompress();
  const Description image = read_header(stream);
  const bool rescaled = image->scl_slope != 0;
  return read_voxels(
      stream, grid_of(*image, options),
      {kind_of(image->datatype), Size{image->nbyper}, image->byteorder == most_significant_first,
       rescaled ? image->scl_slope : 1, rescaled ? image->scl_inter : 0});
}

}  // namespace kernwerk::ct
