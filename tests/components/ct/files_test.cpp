// NIfTI, NRRD and MetaImage, and every real scan.

#include <nifti2_io.h>
#include <zlib.h>

#include "scenes.hpp"

namespace kernwerk::ct {
namespace {

/// Twelve voxels that count from 0.
template <class T>
std::string counting(bool big_endian = false) {
  std::vector<T> values(12);
  std::iota(values.begin(), values.end(), T{});
  if (big_endian) std::ranges::reverse(values);
  std::string bytes = bytes_of(values);
  if (big_endian) std::ranges::reverse(bytes);
  return bytes;
}

std::string gzipped(const std::string& bytes) {
  const ScratchFolder scratch;
  gzFile file = gzopen((scratch.path() / "z").c_str(), "wb");
  gzfwrite(bytes.data(), 1, bytes.size(), file);
  gzclose(file);
  return contents_of(scratch.path() / "z");
}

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
std::string nifti_of(Header header, bool swapped = false) {
  if (swapped) swap_nifti_header(&header, sizeof header == sizeof(nifti_2_header) ? 2 : 1);
  return bytes_of(std::vector{header}) + std::string(20, '\0') + counting<std::int16_t>(swapped);
}

// These hold the volume of small_header.
constexpr auto nrrd_in_lps =
    "NRRD0004\ndimension: 3\nsizes: 2 3 2\nspace: left-posterior-superior\n"
    "space directions: (-2,0,0) (0,-3,0) (0,-1,4)\nspace origin: (-10,-20,30)\n";
constexpr auto nrrd_in_ras_centimetres =
    "NRRD0005\ndimension: 3\nsizes: 2 3 2\nspace: RAS\nspace units: \"cm\" \"cm\" \"cm\"\n"
    "space directions: (0.2,0,0) (0,0.3,0) (0,0.1,0.4)\nspace origin: (1,2,3)\n";
constexpr auto metaimage =
    "ObjectType = Image\r\nNDims = 3\r\nDimSize = 2 3 2\r\nOffset = -10 -20 30\r\nElementSpacing = 2 3 4\r\n"
    "TransformMatrix = -1 0 0 0 -1 0 0 -0.25 1\r\n";

class Files : public testing::Test {
 protected:
  Volume read(const std::string& bytes, Geometry geometry = Geometry::all) const {
    return read_volume(scratch.write("scan", bytes), {.geometry = geometry});
  }

  testing::AssertionResult refuses(const std::string& bytes, const std::string& cause = "") const {
    return fails_with(ErrorKind::io, {scratch.path() / "scan", cause}, [&] { read(bytes); });
  }

  ScratchFolder scratch;
  nifti_1_header header = small_header<nifti_1_header>();
  std::string nrrd = nrrd_in_lps, meta = metaimage, shorts = counting<std::int16_t>();
  std::vector<std::string> whole_files{
      nifti_of(header),
      gzipped(nifti_of(header)),
      nrrd + "type: short\nendian: little\nencoding: raw\n\n" + shorts,
      nrrd + "type: double\nendian: big\nencoding: gzip\n\n" + gzipped(counting<double>(true)),
      meta + "ElementType = MET_UCHAR\r\nElementDataFile = LOCAL\r\n" + counting<std::uint8_t>(),
      meta + "ElementType = MET_FLOAT\nCompressedData = True\nElementDataFile = LOCAL\n" +
          gzipped(counting<float>())};
};

TEST_F(Files, EveryFormatGivesTheSameVolumeWhateverItsName) {
  const auto second = small_header<nifti_2_header>();
  scratch.write("the data.raw", "junk" + counting<std::int32_t>(true));
  whole_files.insert(
      whole_files.end(),
      {nifti_of(header, true), nifti_of(second), nifti_of(second, true),
       gzipped(nifti_of(header).substr(0, 360)) + gzipped(nifti_of(header).substr(360)),
       std::string{nrrd_in_ras_centimetres} + "type: int\nencoding: ascii\n\n0 1 2 3 4 5 6 7 8 9 10 11\n",
       nrrd + "type: int\nendian: big\nencoding: raw\nbyte skip: 4\ndata file: the data.raw\n",
       meta + "ElementType = MET_INT\nElementByteOrderMSB = True\nHeaderSize = -1\nElementDataFile = the "
              "data.raw\n"});
  for (const std::string& bytes : whole_files) {
    SCOPED_TRACE(&bytes - whole_files.data());
    const Volume volume = read(bytes);
    EXPECT_THAT(volume.grid.size, ElementsAre(2, 3, 2));
    EXPECT_THAT(volume.grid.origin, ElementsAre(-10, -20, 30));
    EXPECT_THAT(volume.grid.steps, ElementsAre(Vector{-2, 0, 0}, Vector{0, -3, 0}, Vector{0, -1, 4}));
    EXPECT_THAT(volume.voxels, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
  }
}

TEST_F(Files, AFileCutAnywhereOrWithAWrongChecksumIsNamed) {
  for (const std::string& whole : whole_files) {
    for (std::size_t size = 0; size < whole.size(); ++size) {
      ASSERT_TRUE(refuses(whole.substr(0, size))) << size << " bytes of file " << &whole - whole_files.data();
    }
  }
  for (std::size_t n = 1; n < whole_files.size(); n += 2) {
    whole_files[n].end()[-6] ^= 1;
    EXPECT_TRUE(refuses(whole_files[n], "damaged"));
  }
}

TEST_F(Files, NiftiHonoursTheQformUnitsAndRescaling) {
  header.sform_code = 0;
  header.qform_code = NIFTI_XFORM_SCANNER_ANAT;
  header.quatern_d = 1;   // Half a turn about z.
  header.pixdim[0] = -1;  // The third axis is flipped.
  header.qoffset_x = 5;
  header.xyzt_units = NIFTI_UNITS_METER;
  header.scl_slope = 2;
  header.scl_inter = -1024;
  const Volume volume = read(nifti_of(header));
  EXPECT_THAT(volume.grid.origin, ElementsAre(-5000, 0, 0));
  EXPECT_THAT(volume.grid.steps, ElementsAre(Vector{2000, 0, 0}, Vector{0, 3000, 0}, Vector{0, 0, -4000}));
  EXPECT_EQ(volume.voxels[11], -1002);

  header.qform_code = 0;
  std::string notices;
  read_volume(scratch.write("scan", nifti_of(header)),
              {.notice = [&](const std::string& text) { notices += text; }});
  EXPECT_THAT(notices, HasSubstr("orientation"));
}

TEST_F(Files, AMatrixThatContradictsTheVoxelSizeNeedsAChoice) {
  std::ranges::copy(std::array<float, 4>{1, 0, 0, 0}, header.srow_x);
  std::ranges::copy(std::array<float, 4>{0, 1, 0, 0}, header.srow_y);
  std::ranges::copy(std::array<float, 4>{0, 0, 1, 0}, header.srow_z);
  EXPECT_TRUE(
      refuses(nifti_of(header), "1 x 1 x 1 mm, but its pixdim gives 2 x 3 x 4 mm; choose with --geometry"));
  EXPECT_EQ(read(nifti_of(header), Geometry::matrix).grid.steps, upright(-1, -1, 1));
  EXPECT_EQ(read(nifti_of(header), Geometry::spacing).grid.steps, upright(-2, -3, 4));
  std::fill_n(header.pixdim + 1, 3, 0);
  EXPECT_EQ(read(nifti_of(header)).grid.steps, upright(-1, -1, 1));

  const std::string twice =
      "NDims = 3\nDimSize = 2 3 2\nElementSpacing = 2 3 4\nTransformMatrix = 2 0 0 0 3 0 0 0 4\n"
      "DistanceUnits = cm\nElementType = MET_SHORT\nElementDataFile = LOCAL\n" +
      shorts;
  EXPECT_TRUE(refuses(twice, "40 x 90 x 160 mm, but its ElementSpacing says 20 x 30 x 40 mm"));
  EXPECT_EQ(read(twice, Geometry::spacing).grid.steps, upright(20, 30, 40));
}

TEST_F(Files, AnSformThatMirrorsOrTurnsTheQformNeedsAChoice) {
  header.qform_code = NIFTI_XFORM_SCANNER_ANAT;
  EXPECT_EQ(read(nifti_of(header)).grid.steps[0][0], -2);
  header.quatern_d = 1;
  EXPECT_TRUE(refuses(nifti_of(header), "pixdim have LPS"));
  EXPECT_EQ(read(nifti_of(header), Geometry::qform).grid.steps, upright(2, 3, 4));
  header.sform_code = NIFTI_XFORM_ALIGNED_ANAT;
  EXPECT_EQ(read(nifti_of(header)).grid.steps[0][0], -2);
  header.srow_x[0] = -2;
  EXPECT_TRUE(refuses(nifti_of(header), "axes LAS"));
}

TEST_F(Files, AQformTakesItsVoxelSizeFromPixdimOrIsRefused) {
  header.sform_code = 0;
  header.qform_code = NIFTI_XFORM_SCANNER_ANAT;
  header.pixdim[2] = -3;
  EXPECT_EQ(read(nifti_of(header)).grid.steps, upright(-2, -3, 4));
  header.pixdim[2] = 0;
  EXPECT_TRUE(refuses(nifti_of(header), "2 x 0 x 4 mm"));
}

TEST_F(Files, AnOffsetWithinTheHeaderMeansItsEnd) {
  const auto check = [&](auto any_header) {
    for (const std::size_t offset : {std::size_t{0}, sizeof any_header, sizeof any_header + 4}) {
      any_header.vox_offset = static_cast<decltype(any_header.vox_offset)>(offset);
      EXPECT_THAT(read(nifti_of(any_header).erase(sizeof any_header, 16)).voxels,
                  ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11))
          << offset;
    }
  };
  check(header);
  check(small_header<nifti_2_header>());
}

TEST_F(Files, EveryFormatIsRescaledOnRequest) {
  for (const std::string& bytes : whole_files)
    EXPECT_EQ(read_volume(scratch.write("scan", bytes), {.rescale = Rescale{2, -1024}}).voxels.at(11), -1002);
}

TEST_F(Files, ADamagedHeaderIsRefusedInSilence) {
  header.datatype = 12345;
  testing::internal::CaptureStderr();
  EXPECT_TRUE(refuses(nifti_of(header), "type"));
  EXPECT_TRUE(refuses(nrrd + "type: nothing\n\n"));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(Files, NiftiDoesNotTakeANeighboursVoxels) {
  scratch.write("x.nii", nifti_of(header).substr(0, 368) + std::string(24, '\7'));
  EXPECT_EQ(read_volume(scratch.write("x.nii.gz", whole_files[1])).voxels.at(11), 11);
}

TEST_F(Files, WhatIsWrongWithAHeaderIsNamed) {
  const auto edited = [&](const std::function<void(nifti_1_header&)>& edit) {
    nifti_1_header copy = header;
    edit(copy);
    return nifti_of(copy);
  };
  EXPECT_TRUE(refuses("Dear colleague,\n", "not a DICOM, NIfTI"));
  EXPECT_TRUE(refuses(edited([](nifti_1_header& h) { h.magic[1] = 'i'; }), ".hdr"));
  EXPECT_TRUE(refuses(edited([](nifti_1_header& h) { h.dim[2] = 0; }), "damaged"));
  EXPECT_TRUE(refuses(edited([](nifti_1_header& h) { h.dim[0] = h.dim[4] = 4; }), "several volumes"));
  EXPECT_TRUE(refuses(edited([](nifti_1_header& h) { h.dim[1] = h.dim[2] = h.dim[3] = 32767; }), "at most"));
  EXPECT_TRUE(refuses(edited([](nifti_1_header& h) { h.dim[1] = h.dim[2] = h.dim[3] = 1000; }), "cut short"));
  EXPECT_TRUE(refuses(edited([](nifti_1_header& h) { h.datatype = DT_RGB24; }), "RGB"));
  EXPECT_TRUE(refuses(edited([](nifti_1_header& h) { h.srow_z[2] = 0; }), "three dimensions"));
  EXPECT_TRUE(
      refuses("NRRD0004\ndimension: 2\nsizes: 4 3\ntype: uchar\nencoding: raw\n\n" + shorts, "three axes"));
  EXPECT_TRUE(refuses(meta + "ElementType = MET_SHORT\nElementDataFile = lost.raw\n", "lost.raw"));
  EXPECT_TRUE(
      fails_with(ErrorKind::not_found, {"nowhere"}, [&] { read_volume(scratch.path() / "nowhere"); }));
}

struct KnownScan {
  std::string name;
  Sides size;
  Vector origin;
  Rows steps;
  float least, most;
  double mean;
};

TEST(RealScans, HaveTheGeometryAndTheValuesThatOtherReadersFound) {
  SKIP_WITHOUT_SCANS();
  constexpr double fine = 0.482422;
  std::vector<KnownScan> scans{{"abdomen_pelvis.nii.gz",
                                {122, 101, 112},
                                {177.9563, -11.3190, 94.3018},
                                upright(-3, -3, 3),
                                -1207,
                                3382,
                                -360.0204},
                               {"chest_heart.nrrd",
                                {120, 126, 164},
                                {-71.6582, -255.6582, 540.2},
                                upright(1.5, 1.5, 1.5),
                                -1078,
                                3343,
                                -200.7137},
                               {"upper_abdomen.mha",
                                {122, 101, 30},
                                {177.9563, -11.3190, 94.3018},
                                upright(-3, -3, 3),
                                -1100,
                                1207,
                                -354.0953},
                               {"dicom_abdomen",
                                {512, 512, 20},
                                {-249.5117, -437.5117, -804.5},
                                upright(0.9765625, 0.9765625, 2),
                                -1024,
                                1839,
                                -624.1259},
                               {"dicom_tilted_phantom",
                                {512, 512, 11},
                                {-123.5, -15.6410, 742.3452},
                                {{{fine, 0, 0}, fine * Vector{0, 0.948324, -0.317305}, {0, 0, 12.5}}},
                                -1024,
                                789,
                                -852.6093},
                               {"dicom_single/enhanced_2frames_rle.dcm",
                                {512, 512, 2},
                                {99.5, -301.5, -159},
                                upright(-0.388672, 0.388672, 10),
                                -1024,
                                172,
                                -643.9619}};
  for (const std::string syntax : {"explicit_le", "implicit_le", "deflated", "explicit_be", "jpeg_lossless",
                                   "jpeg_ls", "jpeg2000", "rle"}) {
    scans.push_back({"dicom_single/" + syntax + ".dcm",
                     {128, 128, 1},
                     {-158.1358, -179.0358, -75.7},
                     upright(0.661468, 0.661468, 5),
                     -896,
                     1167,
                     -119.0739});
  }
  for (const KnownScan& known : scans) {
    SCOPED_TRACE(known.name);
    const Volume volume = read_volume(scan_path(known.name));
    EXPECT_EQ(volume.grid.size, known.size);
    EXPECT_THAT(volume.grid.origin, Pointwise(DoubleNear(1e-4), known.origin));
    for (std::size_t axis = 0; axis < 3; ++axis)
      EXPECT_THAT(volume.grid.steps[axis], Pointwise(DoubleNear(1e-5), known.steps[axis]));
    float least = INFINITY, most = -INFINITY;
    double sum = 0;
    for (const float *voxel = volume.voxels.data(), *end = voxel + volume.voxels.size(); voxel != end;
         sum += *voxel++) {
      if (*voxel < least) least = *voxel;
      if (*voxel > most) most = *voxel;
    }
    EXPECT_EQ(least, known.least);
    EXPECT_EQ(most, known.most);
    EXPECT_NEAR(sum / static_cast<double>(volume.voxels.size()), known.mean, 1e-4);
  }
}

}  // namespace
}  // namespace kernwerk::ct
