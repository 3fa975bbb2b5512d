#include <gmock/gmock.h>
#include <nifti2_io.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numeric>

#include <kernwerk/ct/files.hpp>

#include "support/devices.hpp"

namespace kernwerk::test {
namespace {

using ct::Grid;
using ct::Picture;
using ct::Shading;
using ct::Vector;
using ct::Volume;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

Volume sampled(const Grid& grid, const std::function<double(const Vector&)>& field) {
  Volume volume{grid};
  for (std::size_t n = 0; n < grid.voxel_count(); ++n) {
    Vector point = grid.origin;
    for (std::size_t axis = 0, rest = n; axis < 3; rest /= grid.size[axis++]) {
      const auto index = static_cast<double>(rest % grid.size[axis]);
      for (std::size_t c = 0; c < 3; ++c) point[c] += index * grid.steps[axis][c];
    }
    volume.voxels.push_back(static_cast<float>(field(point)));
  }
  return volume;
}

/// Passes the default threshold at the radius.
double ball(const Vector& point, const Vector& centre, double radius) {
  const double distance = std::hypot(point[0] - centre[0], point[1] - centre[1], point[2] - centre[2]);
  return ct::SurfaceOptions{}.threshold + 100 * (radius - distance);
}

/// The share of pixels in which a channel differs by more than `levels`.
double share_that_differs(const Picture& a, const Picture& b, int levels) {
  if (a.width != b.width || a.height != b.height) return 1;
  double count = 0;
  for (std::size_t i = 0; i < a.pixels.size(); ++i) {
    count += !std::ranges::equal(a.pixels[i], b.pixels[i],
                                 [&](int x, int y) { return std::abs(x - y) <= levels; });
  }
  return count / static_cast<double>(a.pixels.size());
}

bool covered(const Picture& normals, double right, double down) {
  const auto column = static_cast<std::size_t>(right * static_cast<double>(normals.width));
  const auto row = static_cast<std::size_t>(down * static_cast<double>(normals.height));
  return normals.pixels[row * normals.width + column] != std::array<std::uint8_t, 3>{};
}

std::string read_file(const std::filesystem::path& path) {
  std::ifstream file{path, std::ios::binary};
  return {std::istreambuf_iterator<char>{file}, {}};
}

Volume read(const std::filesystem::path& path) {
  std::vector<std::string> notices;
  return ct::read_nifti(path, notices);
}

using Surface = DeviceTest;
KERNWERK_ON_EVERY_DEVICE(Surface);

TEST_P(Surface, ABallOnATiltedGridHasItsTrueNormalsFromSixSides) {
  // The grid is sheared and centred on the ball. It spans 40 x 45.6 x 56.4 mm.
  const Grid grid{{40, 48, 21}, {-19.5, -22.325, -12.95}, {{{1, 0, 0}, {0, .95, -.3}, {0, 0, 2}}}};
  const Volume volume = sampled(grid, [](const Vector& p) { return ball(p, {}, 15); });
  const std::vector<std::array<Vector, 3>> views{
      // Forward, up and right.
      {{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}}},  {{{0, -1, 0}, {0, 0, 1}, {-1, 0, 0}}},
      {{{1, 0, 0}, {0, 0, 1}, {0, -1, 0}}}, {{{-1, 0, 0}, {0, 0, 1}, {0, 1, 0}}},
      {{{0, 0, 1}, {0, -1, 0}, {1, 0, 0}}}, {{{0, 0, -1}, {0, -1, 0}, {-1, 0, 0}}}};
  for (const auto& [forward, up, right] : views) {
    const Picture picture = render_surface(
        queue(), volume,
        {.shading = Shading::normals, .width = 61, .height = 61, .forward = forward, .up = up});
    const double pixel = 1.04 * (up[2] == 1 ? 56.4 : 45.6) / 61 / 15;
    for (int i = 0; i < 61 * 61; ++i) {
      const int column = i % 61 - 30, row = 30 - i / 61;
      const double x = column * pixel, y = row * pixel, reach = std::hypot(x, y);
      const auto& colour = picture.pixels[Size{i}];
      if (reach > 1.06) {
        ASSERT_THAT(colour, ElementsAre(0, 0, 0)) << i;
      } else if (reach < .9) {
        Vector normal;
        for (std::size_t c = 0; c < 3; ++c) {
          normal[c] = x * right[c] + y * up[c] - std::sqrt(1 - reach * reach) * forward[c];
        }
        const Vector shown{colour[0] / 127.5 - 1, 1 - colour[2] / 127.5, colour[1] / 127.5 - 1};
        ASSERT_THAT(shown, Pointwise(DoubleNear(.02), normal)) << i;
      }
    }
  }
}

TEST_P(Surface, ThePictureIsTheSameInAll48AxisOrdersAndAMetreAway) {
  const auto left_and_up = [](const Vector& p) { return ball({p[0] - 1000, p[1], p[2]}, {5, 0, 6}, 4); };
  const std::array<std::size_t, 3> size{23, 13, 14};
  const Vector spacing{1, 1.5, 2};
  std::optional<Picture> first;
  std::array<std::size_t, 3> order{0, 1, 2};
  do {
    for (unsigned flips = 0; flips < 8; ++flips) {
      Grid grid{.origin = {1000, 0, 0}, .steps = {}};
      for (std::size_t axis = 0; axis < 3; ++axis) {
        const std::size_t c = order[axis];
        grid.size[axis] = size[c];
        grid.steps[axis][c] = flips >> axis & 1 ? -spacing[c] : spacing[c];
        grid.origin[c] -= grid.steps[axis][c] * static_cast<double>(size[c] - 1) / 2;
      }
      Volume volume = sampled(grid, left_and_up);
      if (!first) volume.grid.origin[0] -= 1000;
      const Picture picture = render_surface(queue(), volume, {Shading::normals, 140, 46, 56});
      if (!first) first = picture;
      ASSERT_LT(share_that_differs(picture, *first, 1), .002) << flips;
    }
  } while (std::ranges::next_permutation(order).found);
  ASSERT_TRUE(first);
  EXPECT_TRUE(covered(first.value_or(Picture{}), .72, .3));
  EXPECT_FALSE(covered(first.value_or(Picture{}), .28, .3));
  EXPECT_FALSE(covered(first.value_or(Picture{}), .72, .7));
}

TEST_P(Surface, SolidVolumesOfAnySizeShowAClosedFront) {
  for (const std::array<std::size_t, 3> size :
       {std::array<std::size_t, 3>{1, 1, 1}, {5, 7, 1}, {4, 2049, 4}}) {
    const Volume solid = sampled({size}, [](const Vector&) { return 1000; });
    const Picture picture = render_surface(queue(), solid, {Shading::normals, 140, 15, 15});
    EXPECT_THAT(picture.pixels[7 * 15 + 7], ElementsAre(128, 128, 255));
  }
}

TEST_P(Surface, FindsOneBrightVoxelWhereverItLies) {
  for (std::size_t at = 1; at < 10; ++at) {
    Volume volume = sampled({{11, 11, 11}}, [](const Vector&) { return -1000; });
    volume.voxels[(at * 11 + at) * 11 + at] = 1000;
    const double place = .5 + (static_cast<double>(at) - 5) / 11 / 1.04;
    EXPECT_TRUE(covered(render_surface(queue(), volume, {Shading::normals, 140, 55, 55}), place, 1 - place))
        << at;
  }
}

TEST_P(Surface, RefusesWhatItCannotShow) {
  const auto refuses = [&](const Volume& volume, const ct::SurfaceOptions& options,
                           const std::string& cause) {
    return fails_with(ErrorKind::invalid_argument, {cause},
                      [&] { render_surface(queue(), volume, options); });
  };
  const Volume dot{{{1, 1, 1}}, {0}};
  EXPECT_TRUE(refuses({}, {}, "voxels a side"));
  EXPECT_TRUE(refuses({{{2, 1, 1}}, {0}}, {}, "fill"));
  EXPECT_TRUE(refuses({{.size = {1, 1, 1}, .steps = {}}, {0}}, {}, "three dimensions"));
  EXPECT_TRUE(refuses(dot, {.width = 5}, "pixels"));
  EXPECT_TRUE(refuses(dot, {.forward = {0, 0, 1}}, "direction"));
}

TEST_P(Surface, TheCommandRendersItsPhantom) {
  const ScratchFolder scratch;
  const std::string scan = scratch.path() / "p.nii", png = scratch.path() / "p.png";
  const std::string command = built_program("kernwerk");
  ASSERT_EQ(run_program({command, "ct", "phantom", "--device", GetParam(), "-o", scan}).err, "");
  const Volume phantom = read(scan);
  const auto [least, most] = std::ranges::minmax_element(phantom.voxels);
  EXPECT_EQ(*least, -1000);
  EXPECT_EQ(*most, 3000);
  const std::size_t metal_column = Size{most - phantom.voxels.begin()} % phantom.grid.size[0];
  EXPECT_GT(metal_column, phantom.grid.size[0] / 2);

  ASSERT_EQ(
      run_program({command, "ct", "render", scan, "--device", GetParam(), "--pixels", "64x48", "-o", png})
          .err,
      "");
  const Picture lit = render_surface(queue(), phantom, {.width = 64, .height = 48});
  ct::write_png(scratch.path() / "expected.png", lit);
  EXPECT_EQ(read_file(png), read_file(scratch.path() / "expected.png"));
  EXPECT_GT(lit.pixels[16 * 64 + 32][0], 150) << "the breastbone is bright";
  EXPECT_LT(lit.pixels[0][0], 50);
  EXPECT_EQ(run_program({command, "ct", "render", scan, "-o", scan}).status, 2);
}

TEST_P(Surface, EveryDeviceShowsTheSamePicture) {
  if (devices().size() == 1) GTEST_SKIP() << "there is one device";
  const Volume phantom = ct::make_phantom(queue());
  const ct::SurfaceOptions options{.width = 200, .height = 200};
  const Picture own = render_surface(queue(), phantom, options);
  for (const Device& other : devices()) {
    EXPECT_LT(share_that_differs(own, render_surface(Queue{shared_context(other.id())}, phantom, options), 2),
              .002);
  }
}

/// Two by three by two voxels that count from 0, placed by an sform.
template <class Header>
Header small_header() {
  constexpr bool second = sizeof(Header) == sizeof(nifti_2_header);
  Header header{};
  header.sizeof_hdr = sizeof header;
  std::ranges::copy(std::string_view{second ? "n+2\0\r\n\32\n" : "n+1", sizeof header.magic}, header.magic);
  std::ranges::copy(std::array<short, 8>{3, 2, 3, 2, 1, 1, 1, 1}, header.dim);
  std::ranges::copy(std::array<float, 4>{1, 2, 3, 4}, header.pixdim);
  header.datatype = DT_INT16;
  header.bitpix = 16;
  header.vox_offset = sizeof header + 20;
  header.sform_code = NIFTI_XFORM_SCANNER_ANAT;
  std::ranges::copy(std::array<float, 4>{2, 0, 0, 10}, header.srow_x);
  std::ranges::copy(std::array<float, 4>{0, 3, 1, 20}, header.srow_y);
  std::ranges::copy(std::array<float, 4>{0, 0, 4, 30}, header.srow_z);
  return header;
}

template <class Header>
std::string file_of(Header header, bool swapped = false) {
  std::array<std::int16_t, 12> voxels{};
  std::iota(voxels.begin(), voxels.end(), 0);
  if (swapped) {
    swap_nifti_header(&header, sizeof header == sizeof(nifti_2_header) ? 2 : 1);
    nifti_swap_2bytes(voxels.size(), voxels.data());
  }
  return std::string{reinterpret_cast<const char*>(&header), sizeof header} + std::string(20, '\0') +
         std::string{reinterpret_cast<const char*>(voxels.data()), sizeof voxels};
}

class Nifti : public testing::Test {
 protected:
  Volume read_bytes(const std::string& bytes) const { return read(scratch.write("scan.nii", bytes)); }

  testing::AssertionResult refuses(const std::string& bytes, const std::string& cause) const {
    return fails_with(ErrorKind::io, {"scan.nii", cause}, [&] { read_bytes(bytes); });
  }

  ScratchFolder scratch;
  nifti_1_header header = small_header<nifti_1_header>();
};

TEST_F(Nifti, ReadsBothVersionsInBothByteOrdersAsLps) {
  const auto second = small_header<nifti_2_header>();
  for (const auto& bytes : {file_of(header), file_of(header, true), file_of(second), file_of(second, true)}) {
    const Volume volume = read_bytes(bytes);
    EXPECT_THAT(volume.grid.size, ElementsAre(2, 3, 2));
    EXPECT_THAT(volume.grid.origin, ElementsAre(-10, -20, 30));
    EXPECT_THAT(volume.grid.steps, ElementsAre(Vector{-2, 0, 0}, Vector{0, -3, 0}, Vector{0, -1, 4}));
    EXPECT_THAT(volume.voxels, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
  }
}

TEST_F(Nifti, HonoursTheQformUnitsAndRescaling) {
  header.sform_code = 0;
  header.qform_code = NIFTI_XFORM_SCANNER_ANAT;
  header.quatern_d = 1;   // Half a turn about z.
  header.pixdim[0] = -1;  // The third axis is flipped.
  header.qoffset_x = 5;
  header.xyzt_units = NIFTI_UNITS_METER;
  header.scl_slope = 2;
  header.scl_inter = -1024;
  const Volume volume = read_bytes(file_of(header));
  EXPECT_THAT(volume.grid.origin, ElementsAre(-5000, 0, 0));
  EXPECT_THAT(volume.grid.steps, ElementsAre(Vector{2000, 0, 0}, Vector{0, 3000, 0}, Vector{0, 0, -4000}));
  EXPECT_EQ(volume.voxels[11], -1002);

  header.qform_code = 0;
  std::vector<std::string> notices;
  ct::read_nifti(scratch.write("scan.nii", file_of(header)), notices);
  EXPECT_THAT(notices, ElementsAre(testing::HasSubstr("orientation")));
}

TEST_F(Nifti, ReadsWhatItWroteAndNotANeighbour) {
  const Volume volume = read_bytes(file_of(header));
  ct::write_nifti(scratch.path() / "x.nii.gz", volume);
  ct::write_nifti(scratch.path() / "x.nii", {volume.grid, std::vector(12, 7.f)});
  const Volume again = read(scratch.path() / "x.nii.gz");
  EXPECT_EQ(again.voxels, volume.voxels);
  EXPECT_EQ(again.grid.origin, volume.grid.origin);
  EXPECT_EQ(again.grid.steps, volume.grid.steps);
}

TEST_F(Nifti, RefusesAFileCutAnywhere) {
  ct::write_nifti(scratch.path() / "x.nii.gz", read_bytes(file_of(header)));
  for (const std::string& whole : {file_of(header), read_file(scratch.path() / "x.nii.gz")}) {
    for (std::size_t size = 0; size < whole.size(); ++size) {
      ASSERT_TRUE(refuses(whole.substr(0, size), "cut short")) << size << " of " << whole.size();
    }
  }
  std::string flipped = read_file(scratch.path() / "x.nii.gz");
  flipped[flipped.size() - 6] ^= 1;
  EXPECT_TRUE(refuses(flipped, "damaged"));
}

TEST_F(Nifti, NamesWhatIsWrongWithAHeader) {
  const auto edited = [&](const std::function<void(nifti_1_header&)>& edit) {
    nifti_1_header copy = header;
    edit(copy);
    return file_of(copy);
  };
  EXPECT_TRUE(refuses("NRRD0004\ntype: short\n", "not a NIfTI"));
  EXPECT_TRUE(refuses(edited([](auto& h) { h.magic[1] = 'i'; }), ".hdr"));
  EXPECT_TRUE(refuses(edited([](auto& h) { h.dim[2] = 0; }), "damaged"));
  EXPECT_TRUE(refuses(edited([](auto& h) { h.dim[0] = h.dim[4] = 4; }), "several volumes"));
  EXPECT_TRUE(refuses(edited([](auto& h) { h.dim[1] = h.dim[2] = h.dim[3] = 32767; }), "cut short"));
  EXPECT_TRUE(refuses(edited([](auto& h) { h.datatype = DT_RGB24; }), "RGB"));
  EXPECT_TRUE(refuses(edited([](auto& h) { h.srow_z[2] = 0; }), "three dimensions"));
}

TEST_P(Surface, TheRealPelvisHasItsImplantOnThePatientsLeft) {
  const std::filesystem::path path = SCANS_DIR "/abdomen_pelvis.nii.gz";
  if (!exists(path)) GTEST_SKIP() << "there is no ../shared/data/ct";
  const Volume pelvis = read(path);
  EXPECT_THAT(pelvis.grid.origin, Pointwise(DoubleNear(1e-4), Vector{177.9563, -11.3190, 94.3018}));
  EXPECT_THAT(pelvis.grid.steps, ElementsAre(Vector{-3, 0, 0}, Vector{0, -3, 0}, Vector{0, 0, 3}));
  EXPECT_NEAR(std::accumulate(pelvis.voxels.begin(), pelvis.voxels.end(), 0.) / (122 * 101 * 112), -360.0204,
              1e-4);

  const Picture metal = render_surface(queue(), pelvis, {Shading::normals, 2500, 100, 100});
  std::array<int, 4> quarters{};
  for (int row = 0; row < 100; ++row) {
    for (int column = 0; column < 100; ++column) {
      quarters[Size{row / 50 * 2 + column / 50}] += covered(metal, (column + .5) / 100, (row + .5) / 100);
    }
  }
  EXPECT_THAT(quarters, ElementsAre(0, 0, 0, testing::Gt(10)));
}

}  // namespace
}  // namespace kernwerk::test
