// A batch of poses over several devices and ranks.

#include "command/batch.hpp"

#include <kernwerk/group.hpp>

#include "command.hpp"

namespace kernwerk::ct {
namespace {

class Batches : public CommandTest {
 protected:
  Batches() {
    std::string list = "primary,secondary\n";
    for (int n = 0; n < 131; ++n) {
      list += std::to_string(3 * n) + ',' + std::to_string(n % 20) + '\n';
      projections.push_back(
          projection_of({.view = turned({}, 3 * n, n % 20), .detector = {60, 50}, .pixels = {47, 33}}));
    }
    scratch.write("poses.csv", list);
  }

  std::vector<float> on_one_device() const { return Projector{queue(), scan}.project(queue(), projections); }
  bool has_mpi() const { return HAS_MPI && shell("command -v mpirun").status == 0; }

  std::vector<Projection> projections;
  std::string drr =
      " kernwerk ct drr scan.mha --poses poses.csv --detector 60x50 --pixels 47x33 -o stack.npy ";
  std::string mpirun =
      "timeout 300 mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl "
      "self,vader ";
};
KERNWERK_ON_EVERY_DEVICE(Batches);

TEST_P(Batches, TwoSubDevicesGiveWhatOneDeviceGives) {
  if (device().kind() != DeviceKind::cpu || device().properties().compute_units < 2)
    GTEST_SKIP() << "it needs a CPU of two cores";
  std::vector<float> stack;
  const auto contributions = project_batch(
      tools::Ranks{}.agree({}), sub_devices(device(), {1, 1}), scan, {}, projections,
      [&](std::span<const float> images) { stack.insert(stack.end(), images.begin(), images.end()); });
  EXPECT_TRUE(stack == on_one_device());
  ASSERT_EQ(contributions.size(), 2U);
  EXPECT_EQ(contributions[0].chunks + contributions[1].chunks, 66U);
}

TEST_P(Batches, AllDevicesWriteOneStack) {
  const test::Outcome outcome = shell("POCL_DEVICES='pthread pthread'" + drr + "--device all");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(file("stack.npy"), HasSubstr("(131, 33, 47)"));
  EXPECT_LT(error_of(floats_of_npy("stack.npy"), on_one_device()), 1e-5);
  EXPECT_THAT(outcome.err, HasSubstr("131 of 131 images"));
  if (test::leaves_out(!test::is_pocl(device()), "the report of two devices, which only PoCL can show"))
    return;
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("opencl:0: "), HasSubstr("opencl:1: ")));
}

TEST_P(Batches, RanksWriteWhatOneProcessWrites) {
  if (!has_mpi()) GTEST_SKIP() << "there is no MPI";
  ASSERT_EQ(shell(drr).status, 0);
  const std::string images = file("stack.npy"), matrices = file("stack.npy.json");
  const test::Outcome outcome = shell("rm stack.*; " + mpirun + "-n 3" + drr);
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_TRUE(file("stack.npy") == images);
  EXPECT_TRUE(file("stack.npy.json") == matrices);
  EXPECT_EQ(outcome.out, "wrote stack.npy and stack.npy.json: 131 images of 47x33 pixels\n");
  EXPECT_THAT(outcome.err, HasSubstr("rank 2, "));
}

TEST_P(Batches, RanksWithDifferentScansOrOutputsAreRefused) {
  if (!has_mpi()) GTEST_SKIP() << "there is no MPI";
  std::string other = file("scan.mha");
  other[other.size() - 4] ^= 1;
  scratch.write("other.mha", other);
  const test::Outcome outcome =
      shell(mpirun + "-n 1 kernwerk ct drr scan.mha -o a.npy : -n 1 kernwerk ct drr other.mha -o a.npy");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("the scan's voxels: digest"));
  const test::Outcome both =
      shell(mpirun + "-n 1 kernwerk ct drr scan.mha -o a.npy : -n 1 kernwerk ct drr other.mha -o b.npy");
  EXPECT_EQ(both.status, 1);
  EXPECT_THAT(both.err, testing::AllOf(HasSubstr("--output"), HasSubstr("a.npy"), HasSubstr("b.npy")));
  EXPECT_THAT(file_names(), ElementsAre("other.mha", "poses.csv", "scan.mha"));
}

TEST_P(Batches, AFailingRankLeavesTheOldOutputAndNothingElse) {
  if (!has_mpi()) GTEST_SKIP() << "there is no MPI";
  scratch.write("stack.npy", "old");
  // The second rank reads its poses from a pipe, which gives it a bad one once the first has begun to write.
  const test::Outcome outcome =
      shell(R"(
    mkfifo late.csv
    timeout 300 bash -c 'until find . -name "*.tmp" | grep -q .; do sleep 0.05; done
                         printf "primary\nten\n" >late.csv' &
    trap "kill $! 2>/dev/null || true" EXIT
    )" + mpirun +
            "-n 1" + drr +
            ": -n 1 kernwerk ct drr scan.mha --poses late.csv --detector 60x50 --pixels 47x33 -o stack.npy");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("rank 1: late.csv, line 2"));
  EXPECT_EQ(file("stack.npy"), "old");
  EXPECT_THAT(file_names(), ElementsAre("late.csv", "poses.csv", "scan.mha", "stack.npy"));
}

}  // namespace
}  // namespace kernwerk::ct
