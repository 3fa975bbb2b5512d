// Files that release 0.1 wrote keep opening, whole.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "runtime/library.hpp"
#include "runtime/program/bundle/format.hpp"
#include "runtime/program/bundle/loaded.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"

namespace kernwerk::test {
namespace {

class ReleaseFiles : public DeviceTest {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(folder)) GTEST_SKIP() << "there is no " << folder;
    DeviceTest::SetUp();
  }
  void TearDown() override { bundle::unload_all(); }

  /// Of 0, 1, ..., 127.
  template <class... More>
  std::vector<float> result_of(const char* file, const char* name, More... more) const {
    std::vector<float> values(128);
    std::iota(values.begin(), values.end(), 0.F);
    const Buffer<float> in{context(), values}, out{context(), values.size()};
    queue().launch(Program::from_file(context(), folder / file).kernel(name), Range{128}.group(64), in, out,
                   more...);
    return queue().read(out);
  }

  void check_scale() const {
    const std::vector<float> scaled = result_of("scale.cl", "scale", 3.F);
    for (std::size_t i = 0; i < scaled.size(); ++i) ASSERT_EQ(scaled[i], static_cast<float>(3 * i));
  }

  void check_mirror(const char* file) const {
    const std::vector<float> mirrored = result_of(file, "mirror");
    for (std::size_t i = 0; i < mirrored.size(); ++i)
      ASSERT_EQ(mirrored[i], static_cast<float>(i ^ 63) + 0.5F);
  }

  const std::filesystem::path folder = SHARED_DATA "/release-0.1";
};
KERNWERK_ON_EVERY_DEVICE(ReleaseFiles);

TEST_P(ReleaseFiles, AreWrittenBackAsTheyWere) {
  const auto entries_in = [](const std::string& bytes) {
    return nlohmann::json::from_msgpack(bytes.substr(bytes.find('\n') + 1));
  };
  using bundle::FileKind;
  for (const auto& [kind, name] :
       {std::pair{FileKind::bundle, "kernels.kwb"}, {FileKind::recording, "scale.kwr"}}) {
    const std::string written = bundle::encode(kind, bundle::read(kind, folder / name));
    EXPECT_TRUE(entries_in(written) == entries_in(read_file(folder / name))) << name;
  }
}

TEST_P(ReleaseFiles, CodesKeepTheirMeaning) {
  const std::vector<bundle::Entry> entries = bundle::read(bundle::FileKind::bundle, folder / "kernels.kwb");
  ASSERT_EQ(entries.size(), 2);
  const bool scale_is_first = entries[0].request.source.file_name.ends_with("scale.cl");
  const bundle::Entry& scale = entries[scale_is_first ? 0 : 1];
  EXPECT_EQ(scale.request.language, Language::opencl_c);
  EXPECT_EQ(entries[scale_is_first ? 1 : 0].request.language, Language::cuda);
  const auto& parameters = scale.targets.at("sm_90").whole.translation->kernels.at(0).parameters;
  EXPECT_EQ(parameters.at(0).kind, lang::ParameterKind::global_pointer);
  EXPECT_EQ(parameters.at(2).kind, lang::ParameterKind::value);
  EXPECT_EQ(parameters.at(2).element.scalar, detail::Scalar::f32);
}

TEST_P(ReleaseFiles, ABundleRuns) {
  if (device().backend() != Backend::cuda || device().properties().architecture != "sm_90")
    GTEST_SKIP() << "it was bundled for sm_90";
  load_bundle(folder / "kernels.kwb");
  const std::size_t compiled = compile_count();
  check_scale();
  check_mirror("mirror.cu");
  EXPECT_EQ(compile_count(), compiled);
}

TEST_P(ReleaseFiles, ARecordingBecomesABundle) {
  const ScratchFolder scratch;
  const std::string file = scratch.path() / "scale.kwb";
  const Outcome outcome = run_program(
      {built_program("kernwerk"), "bundle", folder / "scale.kwr", "--device", GetParam(), "-o", file});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  load_bundle(file);
  const std::size_t compiled = compile_count();
  check_scale();
  EXPECT_EQ(compile_count(), compiled);
}

TEST_P(ReleaseFiles, ATranslatedKernelRuns) { check_mirror("mirror.cl"); }

}  // namespace
}  // namespace kernwerk::test
