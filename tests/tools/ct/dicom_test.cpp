#include "dicom_files.hpp"

namespace kernwerk::ct {
namespace {

class Dicom : public testing::Test {
 protected:
  /// Three slices of 3 x 2 pixels, whose value is `number`.
  void write_series(const std::string& prefix, int number, const Elements& changes = {}) const {
    for (int slice = 0; slice < 3; ++slice) {
      Elements elements = slice_of(filled({{3, 2, 1}, {0, 0, 2.0 * slice}}, static_cast<float>(number)));
      elements[0x0020000e] = "UI1.2." + std::to_string(number);
      elements[0x00200011] = "IS" + std::to_string(number);
      for (const auto& [tag, value] : changes) elements[tag] = value;
      scratch.write(prefix + std::to_string(slice), dicom_of(elements));
    }
  }

  Volume read(std::size_t series = 0) {
    return read_volume(scratch.path(), {series, [&](const std::string& text) { notices += text; }});
  }

  testing::AssertionResult refuses(const std::vector<std::string>& parts, std::size_t series = 0) {
    return fails_with(ErrorKind::io, parts, [&] { read(series); });
  }

  ScratchFolder scratch;
  std::string notices;
};

TEST_F(Dicom, ABallIsABallWithGantryTiltAndWithUnevenSlices) {
  const auto field = [](const Vector& p) { return 1000 - 4 * dot(p, p); };
  const std::vector<double> even{-12, -9, -6, -3, 0, 3, 6, 9, 12},
      uneven{-12, -9, -7, -6, -5, -2.5, 0, 3, 6, 7, 9, 12};
  for (const double tilt : {0.0, -0.35}) {
    for (const std::vector<double>& heights : {even, uneven}) {
      // The names run against the slices' order.
      for (std::size_t n = 0; n < heights.size(); ++n) {
        const Rows steps{{{1.5, 0, 0}, {0, 2 * std::cos(tilt), 2 * std::sin(tilt)}, {0, 0, 1}}};
        scratch.write("I" + std::to_string(50 - n),
                      dicom_of(slice_of(sampled(centred({16, 13, 1}, steps, {0, 0, heights[n]}), field))));
      }
      notices.clear();
      const Volume volume = read();
      EXPECT_EQ(volume.grid.size[2], heights == even ? 9U : 25U);
      EXPECT_EQ(notices.find("resampled") != std::string::npos, heights == uneven) << notices;
      // Interpolation over 3 mm is off by 9 HU at most. A millimetre is 96 HU at the ball's surface.
      EXPECT_LT(error_of(volume.voxels, sampled(volume.grid, field).voxels), heights == even ? 0.001 : 0.01);
      for (const auto& entry : std::filesystem::directory_iterator{scratch.path()}) remove(entry);
    }
  }
}

TEST_F(Dicom, EachSliceHasItsOwnRescalingAndPaddingIsAir) {
  for (const double slope : {1.0, 2.5}) {
    // The second pixel has bits set above the twelve that are stored.
    Elements elements = slice_of({{{4, 1, 1}, {0, 0, slope}}, {100, 0x4000 + 200, 4090, 4095}});
    elements[0x00280101] = unsigned_short(12);
    elements[0x00280102] = unsigned_short(11);
    elements[0x00280103] = unsigned_short(0);
    elements[0x00280120] = unsigned_short(4095);
    elements[0x00280121] = unsigned_short(4090);
    elements[0x00281052] = decimals({-24});
    elements[0x00281053] = decimals({slope});
    scratch.write(std::to_string(slope), dicom_of(elements));
  }
  EXPECT_THAT(read().voxels, ElementsAre(76, 176, -1000, -1000, 226, 476, -1000, -1000));
}

TEST_F(Dicom, AScoutAndTwoSeriesGiveAListToChooseFrom) {
  Elements scout = slice_of(filled({{5, 4, 1}, {}, {{{1, 0, 0}, {0, 0, -1}, {0, 1, 0}}}}, 0));
  scout[0x00080008] = "CSORIGINAL\\PRIMARY\\LOCALIZER";
  scratch.write("scout.dcm", dicom_of(scout));
  scratch.write("notes.txt", "not an image");
  scratch.write("._a0", "nor is this");
  write_series("a", 7);
  EXPECT_EQ(read().voxels, std::vector(18, 7.f));
  EXPECT_THAT(notices, HasSubstr("scout"));

  write_series("deeper/b", 3);
  EXPECT_TRUE(refuses({"--series", "1: 5 x 4 x 1, coronal scout", "2: 3 x 2 x 3, axial", "3: 3 x 2 x 3"}));
  EXPECT_EQ(read(2).voxels, std::vector(18, 3.f));
  EXPECT_EQ(read(3).voxels, std::vector(18, 7.f));
  EXPECT_TRUE(refuses({"no series 4"}, 4));
}

TEST_F(Dicom, SeriesWithEmptyUidsAreKeptApart) {
  write_series("a", 1, {{0x0020000e, "UI"}});
  write_series("b", 2, {{0x0020000e, "UI"}});
  EXPECT_EQ(read(2).voxels, std::vector(18, 2.f));
}

TEST_F(Dicom, ADuplicateSliceIsNamed) {
  write_series("slice", 1);
  scratch.write("slice1 (copy)", contents_of(scratch.path() / "slice1"));
  EXPECT_TRUE(refuses({"slice1 and", "slice1 (copy)", "same place"}));
}

TEST_F(Dicom, ASliceCutAnywhereIsNamed) {
  write_series("slice", 1);
  const std::string whole = contents_of(scratch.path() / "slice2");
  for (std::size_t size = 0; size < whole.size(); size += size < 128 ? 32 : 6) {
    scratch.write("slice2", whole.substr(0, size));
    ASSERT_TRUE(refuses({"slice2"})) << size << " of " << whole.size();
  }
}

TEST_F(Dicom, ARealFileOfEachTransferSyntaxThatIsCutShortIsNamed) {
  SKIP_WITHOUT_SCANS();
  for (const auto& entry : std::filesystem::directory_iterator{scan_path("dicom_single")}) {
    const std::string whole = contents_of(entry);
    // Only the time limit would end GDCM's reading of this one, and with another message.
    const bool deflated = entry.path().stem() == "deflated";
    for (const std::size_t size :
         {std::size_t{500}, std::size_t{1501}, whole.size() / 2, whole.size() - 150}) {
      scratch.write("cut.dcm", whole.substr(0, size));
      ASSERT_TRUE(refuses({"cut.dcm", deflated ? "it is cut short" : "cut short"}))
          << size << " bytes of " << entry;
    }
  }
}

}  // namespace
}  // namespace kernwerk::ct
