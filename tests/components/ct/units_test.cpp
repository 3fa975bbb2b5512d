// Volumes that are not in Hounsfield units, and those that only look unusual.

#include <random>

#include "scenes.hpp"

namespace kernwerk::ct {
namespace {

using Change = std::function<float(float)>;

Volume changed(Volume volume, const Change& change) {
  std::ranges::transform(volume.voxels, volume.voxels.begin(), change);
  return volume;
}

/// Air, fat, muscle and bone in rings, with noise.
Volume noisy_limb() {
  std::mt19937 random{1};
  std::normal_distribution noise{0.0, 12.0};
  return sampled(centred({30, 30, 10}), [&](const Vector& p) {
    const double radius = std::hypot(p[0], p[1]);
    return std::round(noise(random) + (radius > 13   ? -1000
                                       : radius > 11 ? -100
                                       : radius > 4  ? 45
                                                     : 300 * radius));
  });
}

void expect_other_scales_refused(const Volume& scan) {
  EXPECT_NO_THROW(check_hounsfield(scan));
  const auto [least, most] = std::ranges::minmax(scan.voxels);
  const Change normalised = [low = least, span = most - least](float hu) { return (hu - low) / span; };
  for (const auto& [change, cause] : std::vector<std::pair<Change, std::string>>{
           {[](float hu) { return std::max(hu + 1024, 0.f); }, "--rescale 1,-1024"},
           {[](float hu) { return hu + 1000; }, "near 1000"},
           {[](float hu) { return hu - 1024; }, "--rescale 1,1024"},
           {[](float hu) { return hu + 32768; }, "far from"},
           {normalised, "from 0 to 1,"},
           {[&](float hu) { return 1000 * normalised(hu); }, "from 0 to 1000,"},
           {[](float hu) { return (hu + 360) / 480; }, "normalised"},
           {[](float hu) { return 0.022f * (1 + hu / 1000); }, "normalised"},
           {[](float hu) { return hu > 200 ? 1 : 0; }, "mask"},
           {[&](float hu) { return std::round(255 * normalised(hu)); }, "8 bits"},
           {[](float hu) { return std::max(hu + 200, 0.f); }, "MR"}}) {
    EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {cause},
                           [&, &change = change] { check_hounsfield(changed(scan, change)); }));
  }
  EXPECT_EQ(window_floor(scan), std::nullopt);
  EXPECT_EQ(window_floor(changed(scan, [](float hu) { return std::clamp(hu, -160.f, 240.f); })), -160);
}

TEST(Units, OtherScalesAreRefusedWithTheirRange) { expect_other_scales_refused(noisy_limb()); }

TEST(Units, OtherScalesOfTheRealPelvisAreRefused) {
  SKIP_WITHOUT_SCANS();
  expect_other_scales_refused(read_volume(scan_path("abdomen_pelvis.nii.gz")));
}

TEST(Units, CropsOfRealScansGoThrough) {
  SKIP_WITHOUT_SCANS();
  std::mt19937 random{1};
  std::size_t without_air = 0;
  for (const char* name : {"abdomen_pelvis.nii.gz", "chest_heart.nrrd"}) {
    const Volume scan = read_volume(scan_path(name));
    const auto [width, height, depth] = scan.grid.size;
    for (int n = 0; n < 100; ++n) {
      const std::size_t side = 8 + random() % 20, i = random() % (width - side),
                        j = random() % (height - side), k = random() % (depth - side);
      Volume crop{{{side, side, side}}};
      for (std::size_t row = 0; row < side * side; ++row) {
        const float* first = &scan.voxels[((k + row / side) * height + j + row % side) * width + i];
        crop.voxels.insert(crop.voxels.end(), first, first + side);
      }
      without_air += std::ranges::min(crop.voxels) > -500;
      EXPECT_NO_THROW(check_hounsfield(crop))
          << name << ": " << side << " from " << i << ", " << j << ", " << k;
    }
  }
  EXPECT_GT(without_air, 20U);
}

TEST(Units, DrawnPhantomsGoThrough) {
  for (const auto& [around, inside] :
       {std::pair{0, 0}, {0, 1000}, {0, 50}, {1000, 1000}, {-1000, 1000}, {-3024, 0}}) {
    const auto ball = [low = around, high = inside](const Vector& p) { return length(p) < 8 ? high : low; };
    EXPECT_NO_THROW(check_hounsfield(sampled(centred({20, 20, 20}), ball))) << around << " around " << inside;
  }
}

TEST(Units, FilesAreJudgedByTheirOwnValuesAndType) {
  const ScratchFolder scratch;
  const auto file = [&](const std::string& type, const std::string& bytes) {
    return scratch.write(
        "scan", "NRRD0004\ndimension: 3\nsizes: 30 30 10\nendian: little\nencoding: raw\ntype: " + type +
                    "\n\n" + bytes);
  };
  const Volume scan = noisy_limb();
  const auto masked =
      file("float", bytes_of(changed(scan, [](float hu) { return hu < -500 ? NAN : hu + 1024; }).voxels));
  EXPECT_TRUE(fails_with(ErrorKind::io, {"scan", "1,-1024"}, [&] { read_volume(masked); }));
  EXPECT_EQ(read_volume(masked, {.rescale = Rescale{1, -1024}}).voxels,
            changed(scan, [](float hu) { return hu < -500 ? -1000 : hu; }).voxels);

  const auto labels = file("uchar", std::string(4000, '\0') + std::string(5000, 'd'));
  EXPECT_TRUE(fails_with(ErrorKind::io, {"from 0 to 100", "8 bits"}, [&] { read_volume(labels); }));
}

}  // namespace
}  // namespace kernwerk::ct
