#include "dicom_files.hpp"

namespace kernwerk::ct {
namespace {

class Dicom : public testing::Test {
 protected:
  /// Three slices of 3 x 2 pixels, whose value is `number`.
  void write_series(const std::string& prefix, int number, Elements changes = {}) const {
    changes.insert(
        {{0x0020000e, "UI1.2." + std::to_string(number)}, {0x00200011, "IS" + std::to_string(number)}});
    write_slices(prefix, {0, 2, 4}, static_cast<float>(number), changes);
  }

  /// Of series 1, unless the changes say otherwise.
  void write_slices(const std::string& prefix, const std::vector<double>& heights, float value,
                    const Elements& changes = {}) const {
    for (std::size_t slice = 0; slice < heights.size(); ++slice) {
      Elements elements = slice_of(filled({{3, 2, 1}, {0, 0, heights[slice]}}, value));
      for (const auto& [tag, element] : changes) elements[tag] = element;
      scratch.write(prefix + std::to_string(slice), dicom_of(elements));
    }
  }

  static Elements acquisition(int number) { return {{0x00200012, "IS" + std::to_string(number)}}; }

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
  EXPECT_TRUE(refuses(
      {"--series 1: 5 x 4 x 1, coronal scout", "--series 3: 3 x 2 x 3, axial", "--series 7: 3 x 2 x 3"}));
  EXPECT_EQ(read(3).voxels, std::vector(18, 3.f));
  EXPECT_EQ(read(7).voxels, std::vector(18, 7.f));
  EXPECT_TRUE(refuses({"no series 2"}, 2));
}

TEST_F(Dicom, SeriesWithEmptyUidsAreKeptApart) {
  write_series("a", 1, {{0x0020000e, "UI"}});
  write_series("b", 2, {{0x0020000e, "UI"}});
  EXPECT_EQ(read(2).voxels, std::vector(18, 2.f));
}

TEST_F(Dicom, ANumberMeansOneSeries) {
  write_series("a", 2);
  write_series("b", 3);
  EXPECT_EQ(read(2).voxels, std::vector(18, 2.f));
  EXPECT_TRUE(refuses({"no series 1"}, 1));

  write_series("c", 9, {{0x00200011, "IS2"}});
  write_series("d", 201);
  write_series("e", 8, {{0x00200011, "IS"}});
  EXPECT_TRUE(refuses({"no series 2", "--series 202: ", "--series 203: "}, 2));
  for (const auto& [number, value] :
       std::map<std::size_t, float>{{1, 8}, {3, 3}, {201, 201}, {202, 2}, {203, 9}})
    EXPECT_EQ(read(number).voxels, std::vector(18, value)) << number;
}

TEST_F(Dicom, PassesOverOneStretchGiveAListToChooseFrom) {
  const auto phase = [](float percent) { return "FL" + bytes_of(std::vector{percent}); };
  for (const auto& [tag, first, second, shown] :
       std::vector<std::tuple<std::uint32_t, std::string, std::string, std::string>>{
           {0x00200012, "IS9", "IS10", "acquisition 10"},
           {0x00200100, "IS1", "IS2", "temporal position 2"},
           {0x00209241, phase(40), phase(75), "cardiac phase 75"},
           {0x00180086, "IS1", "IS2", "echo 2"},
           {0x00180060, "DS80", "DS140", "kVp 140"},
           {0x00181210, "SHB30f", "SHB70f", "kernel B70f"},
           {0x00080032, "TM101500.5", "TM101530", "time 101530"}}) {
    for (const double shift : {0, 1}) {
      write_slices("b", {0, 2, 4}, 0, {{tag, first}});
      write_slices("a", {shift, shift + 2, shift + 4}, 300, {{tag, second}});
      EXPECT_TRUE(refuses({"--series 1: 3 x 2 x 3", "--series 2: 3 x 2 x 3", shown}));
      EXPECT_EQ(read(1).voxels, std::vector(18, 0.f)) << shown;
      EXPECT_EQ(read(2).voxels, std::vector(18, 300.f)) << shown;
    }
  }
}

TEST_F(Dicom, AcquisitionsThatFollowEachOtherStayOneVolume) {
  write_slices("a", {12, 14, 16}, 3, acquisition(1));
  write_slices("b", {6, 8, 10}, 2, acquisition(2));
  write_slices("c", {0, 2, 4, 6}, 2, acquisition(3));
  std::vector expected(36, 2.f);
  expected.resize(54, 3);
  EXPECT_EQ(read().voxels, expected);
  EXPECT_THAT(notices, HasSubstr("overlaps the next: 1"));

  write_slices("d", {13, 15, 17}, 7, acquisition(4));
  write_slices("e", {7, 9, 11}, 7, acquisition(5));
  EXPECT_TRUE(refuses({"3 x 2 x 9, axial, acquisition 1 to 3", "3 x 2 x 6, axial, acquisition 4 to 5"}));
  EXPECT_EQ(read(2).voxels, std::vector(36, 7.f));
}

TEST_F(Dicom, TwoPassesThatOnlyTheirValuesTellApartAreNotMerged) {
  write_slices("a", {0, 2, 4, 6}, 0);
  write_slices("b", {1, 3, 5}, 300);
  EXPECT_TRUE(refuses({"alternate", "a0 and", "b0", "--slices odd"}));
  EXPECT_EQ(read_volume(scratch.path(), {.slices = Slices::odd}).voxels, std::vector(24, 0.f));
  const Volume even = read_volume(scratch.path(), {.slices = Slices::even});
  EXPECT_EQ(even.voxels, std::vector(18, 300.f));
  EXPECT_EQ(even.grid.origin[2], 1);
  EXPECT_EQ(even.grid.steps[2][2], 2);
  EXPECT_EQ(read_volume(scratch.path(), {.slices = Slices::all}).grid.size[2], 7);

  // One thin plate is no second pass.
  write_slices("b", {1, 3}, 0);
  EXPECT_EQ(read().grid.size[2], 7);
}

TEST_F(Dicom, ThePhasesInOneEnhancedFileAreKeptApart) {
  Elements elements = slice_of(filled({{1, 1, 1}}, 0));
  std::string frames = "SQ";
  for (std::size_t frame = 0; frame < 4; ++frame) {
    frames +=
        item_of({{0x00209111, "SQ" + item_of({{0x00209128, unsigned_long(1 + frame % 2)}})},
                 {0x00209113, "SQ" + item_of({{0x00200032, decimals({0, 0, frame < 2 ? 0.0 : 5.0})}})}});
  }
  elements[0x00280008] = "IS4";
  elements[0x52009230] = frames;
  elements[0x7fe00010] = "OW" + bytes_of(std::vector<std::int16_t>{10, 20, 11, 21});
  scratch.write("frames", dicom_of(elements));
  EXPECT_TRUE(refuses({"temporal position 1", "temporal position 2"}));
  EXPECT_THAT(read(2).voxels, ElementsAre(20, 21));
}

TEST_F(Dicom, AWideGapIsFilledOnlyOnRequest) {
  write_slices("a", {0, 5, 10, 50, 55}, 40);
  EXPECT_TRUE(refuses({"40 mm", "a2 and", "a3", "--fill-gaps"}));
  EXPECT_LT(error_of(read_volume(scratch.path(), {.fill_gaps = true}).voxels, std::vector(72, 40.f)), 1e-6);
}

TEST_F(Dicom, WhatSaysThatItIsNotInHounsfieldUnitsIsReadOnlyWithARescaling) {
  for (const auto& [tag, element] : std::vector<std::pair<std::uint32_t, std::string>>{
           {0x00080060, "CSMR"}, {0x00080060, "CSPT"}, {0x00281054, "LOMGML"}}) {
    write_series("a", 7, {{tag, element}, {0x00281052, "DS3"}, {0x00281053, "DS1"}});
    EXPECT_TRUE(refuses({element.substr(2), "from 10 to 10", "--rescale"}));
    EXPECT_EQ(read_volume(scratch.path(), {.rescale = Rescale{2, -5}}).voxels, std::vector(18, 15.f));
  }
}

TEST_F(Dicom, ADicomdirGivesItsSeriesInAnyLetterCase) {
  write_series("disc/dicom/a", 2);
  write_series("disc/DICOM2/B", 3);
  const std::filesystem::path disc = scratch.path() / "disc";
  rename(disc / "DICOM2/B1", disc / "DICOM2/b1.;1");
  const std::filesystem::path directory =
      scratch.write("disc/dicomdir", directory_of({{R"(DICOM\A0)", R"(DICOM\A1)", R"(DICOM\A2)"},
                                                   {R"(DICOM2\B0)", R"(DICOM2\B1)", R"(DICOM2\B2)"}}));
  const auto fails = [](const std::filesystem::path& path, std::size_t series,
                        const std::vector<std::string>& parts) {
    return fails_with(ErrorKind::io, parts, [&] { read_volume(path, {series}); });
  };
  for (const auto& path : {directory, disc}) {
    EXPECT_TRUE(fails(path, 0, {"--series 2: ", "--series 3: "}));
    EXPECT_EQ(read_volume(path, {3}).voxels, std::vector(18, 3.f));
  }
  remove(disc / "dicom/a2");
  for (const auto& path : {directory, disc}) {
    EXPECT_TRUE(fails(path, 2, {"1 of the 3 files", "missing", "dicom/A2"}));
    EXPECT_EQ(read_volume(path, {3}).voxels, std::vector(18, 3.f));
  }
  scratch.write("disc/dicom/a2", contents_of(disc / "dicom/a1").substr(0, 300));
  EXPECT_TRUE(fails(directory, 2, {"dicom/a2", "cut short"}));
  EXPECT_TRUE(fails(scratch.write("alone/DICOMDIR", contents_of(directory)), 0, {"3 of the 3 files"}));
  EXPECT_TRUE(
      fails(scratch.write("alone/DICOMDIR", directory_of({{R"(..\disc\dicom\a0)"}})), 0, {"outside"}));
}

TEST_F(Dicom, ADicomdirCutAnywhereIsNamed) {
  write_series("A", 1);
  const std::string whole = directory_of({{"A0", "A1", "A2"}});
  ASSERT_EQ(read_volume(scratch.write("DICOMDIR", whole)).voxels.size(), 18U);
  for (std::size_t size = 128; size < whole.size(); size += 2) {
    const std::filesystem::path file = scratch.write("DICOMDIR", whole.substr(0, size));
    ASSERT_TRUE(fails_with(ErrorKind::io, {"DICOMDIR", "cut short"}, [&] { read_volume(file); })) << size;
  }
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
