#include "runtime/memory/pool.hpp"
#include "runtime/queue/queue_state.hpp"
#include "support/devices.hpp"

namespace kernwerk {
namespace {

class Workspace : public test::DeviceTest {};
KERNWERK_ON_EVERY_DEVICE(Workspace);

TEST_P(Workspace, OfASortIsOneCopyAndFivePercent) {
  const std::size_t count =
      std::min<std::size_t>(device().kind() == DeviceKind::cpu ? 4'200'000 : 135'000'000,
                            device().properties().max_allocation_bytes / 4);
  const Buffer<std::uint32_t> keys{context(), count}, values{context(), count};
  for (const bool pairs : {false, true}) {
    // The device's free memory would also move with other processes.
    const Queue fresh{context()};
    (pairs ? sort(fresh, keys, values) : sort(fresh, keys.as<std::int32_t>())).wait();
    const double copies = static_cast<double>(detail::Access::state(fresh).pool->idle_bytes()) /
                          static_cast<double>((pairs ? 8 : 4) * count);
    EXPECT_GE(copies, 1) << "the queue's pool should still hold the workspace";
    EXPECT_LE(copies, 1.05);
  }
}

}  // namespace
}  // namespace kernwerk
