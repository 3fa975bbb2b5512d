#include "formats.hpp"

#include <fmt/format.h>
#include <nifti1.h>
#include <png.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cmath>
#include <csetjmp>
#include <cstring>

namespace kernwerk::ct {
namespace {

static_assert(std::endian::native == std::endian::little);

/// False if libpng fails. It leaves by longjmp, so nothing here has a destructor.
bool encode_png(const std::uint8_t* rows, const Pixels& pixels, bool grey, std::string& encoded) {
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  if (!info || setjmp(png_jmpbuf(png))) {  // NOLINT
    png_destroy_write_struct(&png, &info);
    return false;
  }
  const auto append = [](png_structp from, png_bytep bytes, std::size_t count) {
    static_cast<std::string*>(png_get_io_ptr(from))->append(reinterpret_cast<char*>(bytes), count);
  };
  png_set_write_fn(png, &encoded, append, [](png_structp) {});
  png_set_IHDR(png, info, static_cast<png_uint_32>(pixels[0]), static_cast<png_uint_32>(pixels[1]),
               grey ? 16 : 8, grey ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, info);
  if (grey) {
    png_set_swap(png);
  } else {
    png_set_filler(png, 0, PNG_FILLER_AFTER);
  }
  for (std::size_t row = 0; row < pixels[1]; ++row)
    png_write_row(png, rows + row * pixels[0] * (grey ? 2 : 4));
  png_write_end(png, nullptr);
  png_destroy_write_struct(&png, &info);
  return true;
}

void write_rows(OutputFile& file, const void* rows, const Pixels& pixels, bool grey) {
  std::string encoded;
  if (!encode_png(static_cast<const std::uint8_t*>(rows), pixels, grey, encoded)) throw std::bad_alloc{};
  file.write(encoded);
}

nifti_1_header header_of(const Grid& grid) {
  constexpr Vector lps_to_ras{-1, -1, 1};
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
      rows[row][axis] = static_cast<float>(lps_to_ras[row] * step[row]);
    rows[axis][3] = static_cast<float>(lps_to_ras[axis] * grid.origin[axis]);
  }
  return header;
}

}  // namespace

void write_png(OutputFile& file, std::span<const Rgba> picture, const Pixels& pixels) {
  write_rows(file, picture.data(), pixels, false);
}

void write_png(OutputFile& file, std::span<const float> image, const Pixels& pixels,
               const std::array<double, 2>& window) {
  std::vector<std::uint16_t> levels(image.size());
  std::ranges::transform(image, levels.begin(), [&](float value) {
    return static_cast<std::uint16_t>(
        std::lround(UINT16_MAX * std::clamp((value - window[0]) / (window[1] - window[0]), 0.0, 1.0)));
  });
  write_rows(file, levels.data(), pixels, true);
}

std::string nrrd_header(const std::vector<std::size_t>& shape, const std::array<double, 2>& pixel_size) {
  const bool stack = shape.size() == 3;
  std::string header =
      fmt::format("NRRD0004\ntype: float\ndimension: {}\nsizes: {}\nendian: little\nencoding: raw\n",
                  shape.size(), fmt::join(shape.rbegin(), shape.rend(), " "));
  if (pixel_size[0] > 0)
    header += fmt::format("spacings: {}{}\n", fmt::join(pixel_size, " "), stack ? " 1" : "");
  return header + '\n';
}

void write_nifti(OutputFile& file, const Volume& volume, bool compressed) {
  const nifti_1_header header = header_of(volume.grid);
  const nifti1_extender no_extensions{};
  std::vector<std::int16_t> voxels(volume.voxels.size());
  std::ranges::transform(volume.voxels, voxels.begin(), [](float value) {
    return static_cast<std::int16_t>(std::lround(std::clamp<float>(value, INT16_MIN, INT16_MAX)));
  });
  gzFile stream = gzopen(file.temporary().c_str(), compressed ? "wb" : "wbT");
  const bool written = stream && gzfwrite(&header, sizeof header, 1, stream) == 1 &&
                       gzfwrite(&no_extensions, sizeof no_extensions, 1, stream) == 1 &&
                       gzfwrite(voxels.data(), sizeof voxels[0], voxels.size(), stream) == voxels.size();
  if (gzclose(stream) != Z_OK || !written) {
    throw Error{ErrorKind::io,
                fmt::format("cannot write {}: {}", file.path().string(), std::strerror(errno))};
  }
}

}  // namespace kernwerk::ct
