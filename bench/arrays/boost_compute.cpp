#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/algorithm/exclusive_scan.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/system.hpp>

#include "peers.hpp"

namespace kernwerk::arrays {

namespace compute = boost::compute;

std::optional<Contender> boost_compute_peer(const Workload& work) {
  if (work.task != Task::sum && work.task != Task::scan && work.task != Task::sort_keys) return std::nullopt;
  static const compute::device device = compute::system::find_device(work.queue.context().device().name());
  static const compute::context context{device};
  static compute::command_queue queue{context, device};

  const compute::buffer input{context, 4 * work.count};
  const compute::buffer output{context, 4 * work.output.size()};
  queue.enqueue_write_buffer(input, 0, input.size(), work.queue.map(work.input, MapMode::read).data());
  std::function<void()> restore;
  if (work.task == Task::sort_keys)
    restore = [=] { queue.enqueue_copy_buffer(input, output, 0, 0, input.size()); };

  const auto start = [=, &work] {
    const auto word = [](const compute::buffer& buffer, std::size_t index) {
      return compute::make_buffer_iterator<cl_uint>(buffer, index);
    };
    if (work.task == Task::sum) {
      compute::reduce(compute::make_buffer_iterator<float>(input),
                      compute::make_buffer_iterator<float>(input, work.count),
                      compute::make_buffer_iterator<float>(output), queue);
    } else if (work.task == Task::scan) {
      compute::exclusive_scan(word(input, 0), word(input, work.count), word(output, 0), queue);
    } else {
      restore();
      compute::sort(word(output, 0), word(output, work.count), queue);
    }
  };
  const auto deliver = [output, &work] {
    queue.enqueue_read_buffer(output, 0, output.size(), work.queue.map(work.output, MapMode::write).data());
  };
  return Contender{"Boost.Compute", {start, [] { queue.finish(); }}, restore, deliver};
}

}  // namespace kernwerk::arrays
