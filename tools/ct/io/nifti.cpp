// nifti_clib interprets the header, but zlib reads the file: the library's own reader may take the voxels of
// a neighbour with a similar name, and pads a file that is cut short.

#include <nifti2_io.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <memory>

#include <kernwerk/ct/files.hpp>

#include "output.hpp"

namespace kernwerk::ct {
namespace {

constexpr float air = -1000;
constexpr Vector ras_to_lps{-1, -1, 1};

using Description = std::unique_ptr<nifti_image, void (*)(nifti_image*)>;

[[noreturn]] void refuse(const std::string& cause) { throw Error{ErrorKind::io, cause}; }

/// A file's bytes, unpacked if it is compressed.
class Stream {
 public:
  explicit Stream(const std::filesystem::path& path) : file_{gzopen(path.c_str(), "rb"), gzclose} {
    if (!file_) throw Error{errno == ENOENT ? ErrorKind::not_found : ErrorKind::io, std::strerror(errno)};
  }

  std::size_t read_some(void* to, std::size_t bytes) {
    const std::size_t count = gzfread(to, 1, bytes, file_.get());
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) refuse(std::strerror(errno));
    if (status == Z_BUF_ERROR) refuse("it is cut short");
    if (status != Z_OK) refuse("its compressed data is damaged");
    position_ += count;
    return count;
  }

  void read(void* to, std::size_t bytes) {
    if (read_some(to, bytes) != bytes) refuse("it is cut short");
  }

  /// Stops early at the end of the file, where zlib compares the checksum.
  void skip_to(std::size_t position) {
    std::array<char, 4096> ignored;
    while (position_ < position &&
           read_some(ignored.data(), std::min(ignored.size(), position - position_))) {
    }
  }

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::size_t position_ = 0;
};

/// nifti_clib repairs impossible lengths and offsets without a word, so they are checked first.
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
  refuse("it is not a NIfTI file");
}

Grid grid_of(const nifti_image& image, std::vector<std::string>& notices) {
  for (int axis = 4; axis <= image.ndim; ++axis) {
    if (image.dim[axis] > 1) refuse("it holds several volumes");
  }
  if (image.sform_code <= 0 && image.qform_code <= 0) {
    notices.emplace_back("the file gives no orientation, so the picture may be turned or mirrored");
  }
  const nifti_dmat44& to_ras = image.sform_code > 0 ? image.sto_xyz : image.qto_xyz;
  const double millimetres = image.xyz_units == NIFTI_UNITS_METER    ? 1e3
                             : image.xyz_units == NIFTI_UNITS_MICRON ? 1e-3
                                                                     : 1;
  Grid grid;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    grid.size[axis] = axis < Size{image.ndim} ? std::size_t{Size{image.dim[axis + 1]}} : 1;
    const double scale = ras_to_lps[axis] * millimetres;
    grid.origin[axis] = scale * to_ras.m[axis][3];
    for (std::size_t index = 0; index < 3; ++index) grid.steps[index][axis] = scale * to_ras.m[axis][index];
  }
  grid.inverse_steps();
  return grid;
}

template <class Stored>
void read_as(Stream& stream, const nifti_image& image, std::size_t count, std::vector<float>& voxels) {
  const bool rescaled = image.scl_slope != 0;
  const double slope = rescaled ? image.scl_slope : 1, intercept = rescaled ? image.scl_inter : 0;
  std::vector<Stored> block;
  while (voxels.size() < count) {
    block.resize(std::min<std::size_t>(count - voxels.size(), 1 << 18));
    stream.read(block.data(), block.size() * sizeof(Stored));
    if (sizeof(Stored) > 1 && image.byteorder != nifti_short_order()) {
      nifti_swap_Nbytes(static_cast<std::int64_t>(block.size()), sizeof(Stored), block.data());
    }
    for (const Stored stored : block) {
      const auto value = static_cast<float>(static_cast<double>(stored) * slope + intercept);
      voxels.push_back(std::isfinite(value) ? value : air);
    }
  }
}

auto voxel_reader(int datatype) {
  switch (datatype) {
    case DT_INT8:
      return read_as<std::int8_t>;
    case DT_UINT8:
      return read_as<std::uint8_t>;
    case DT_INT16:
      return read_as<std::int16_t>;
    case DT_UINT16:
      return read_as<std::uint16_t>;
    case DT_INT32:
      return read_as<std::int32_t>;
    case DT_UINT32:
      return read_as<std::uint32_t>;
    case DT_INT64:
      return read_as<std::int64_t>;
    case DT_UINT64:
      return read_as<std::uint64_t>;
    case DT_FLOAT32:
      return read_as<float>;
    case DT_FLOAT64:
      return read_as<double>;
    default:
      refuse(std::string{"its voxels are of type "} + nifti_datatype_string(datatype));
  }
}

Volume read_volume(const std::filesystem::path& path, std::vector<std::string>& notices) {
  Stream stream{path};
  const Description image = read_header(stream);
  Volume volume{grid_of(*image, notices)};
  // No more is reserved than the file could hold: deflate packs at most 1032 bytes into one.
  std::error_code no_size;
  double room = 1032 * static_cast<double>(std::filesystem::file_size(path, no_size)) / image->nbyper;
  for (const std::size_t length : volume.grid.size) room /= static_cast<double>(length);
  if (room < 1) refuse("it is cut short");
  const auto read_voxels = voxel_reader(image->datatype);
  volume.voxels.reserve(volume.grid.voxel_count());
  stream.skip_to(Size{image->iname_offset});
  read_voxels(stream, *image, volume.grid.voxel_count(), volume.voxels);
  stream.skip_to(SIZE_MAX);
  return volume;
}

nifti_1_header header_of(const Grid& grid) {
  if (std::ranges::max(grid.size) > INT16_MAX) {
    throw Error{ErrorKind::invalid_argument, "NIfTI 1 holds at most 32767 voxels a side"};
  }
  nifti_1_header header{.sizeof_hdr = sizeof header,
                        .dim = {3, 1, 1, 1, 1, 1, 1, 1},
                        .datatype = DT_INT16,
                        .bitpix = 16,
                        .pixdim = {1},
                        .vox_offset = sizeof header + sizeof(nifti1_extender),
                        .scl_slope = 1,
                        .xyzt_units = NIFTI_UNITS_MM,
                        .sform_code = NIFTI_XFORM_SCANNER_ANAT,
                        .magic = "n+1"};
  const std::array<float*, 3> rows{header.srow_x, header.srow_y, header.srow_z};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Vector& step = grid.steps[axis];
    header.dim[axis + 1] = static_cast<short>(grid.size[axis]);
    header.pixdim[axis + 1] = static_cast<float>(std::hypot(step[0], step[1], step[2]));
    for (std::size_t row = 0; row < 3; ++row)
      rows[row][axis] = static_cast<float>(ras_to_lps[row] * step[row]);
    rows[axis][3] = static_cast<float>(ras_to_lps[axis] * grid.origin[axis]);
  }
  return header;
}

}  // namespace

Volume read_nifti(const std::filesystem::path& path, std::vector<std::string>& notices) {
  try {
    return read_volume(path, notices);
  } catch (const Error& error) {
    throw Error{error.kind() == ErrorKind::not_found ? ErrorKind::not_found : ErrorKind::io,
                "cannot read " + path.string() + ": " + error.what()};
  }
}

void write_nifti(const std::filesystem::path& path, const Volume& volume) {
  const nifti_1_header header = header_of(volume.grid);
  const nifti1_extender no_extensions{};
  std::vector<std::int16_t> voxels(volume.voxels.size());
  std::ranges::transform(volume.voxels, voxels.begin(), [](float value) {
    return static_cast<std::int16_t>(std::lround(std::clamp<float>(value, INT16_MIN, INT16_MAX)));
  });
  write_in_place_of(path, [&](const char* name) {
    gzFile file = gzopen(name, path.extension() == ".gz" ? "wb" : "wbT");
    if (!file) return false;
    const bool written = gzfwrite(&header, sizeof header, 1, file) == 1 &&
                         gzfwrite(&no_extensions, sizeof no_extensions, 1, file) == 1 &&
                         gzfwrite(voxels.data(), sizeof voxels[0], voxels.size(), file) == voxels.size();
    return gzclose(file) == Z_OK && written;
  });
}

}  // namespace kernwerk::ct
