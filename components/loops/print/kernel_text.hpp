#pragma once

#include <array>

#include "loops/plan/plan.hpp"

namespace kernwerk::loops {

enum class Form {
  items,   ///< For GPUs: a work-item takes one iteration, or with reductions every so many.
  teams,   ///< For GPUs: a group takes one iteration, and shares out the loops inside it.
  blocks,  ///< For CPUs: a work-item takes a run of iterations, in the loops' own order.
};
inline constexpr std::array<std::string_view, 3> form_names{"items", "teams", "blocks"};

/// The most work-items in a group that combines values. Its size must be a power of two.
inline constexpr std::size_t largest_team = 256;

struct Style {
  Form form = Form::items;
  bool finishes = false;    ///< It is the kernel that folds the partial results into their places.
  bool is_checked = false;  ///< It tells the bounds checks the lines of the C file.
  int cut_axis = -1;        ///< The one of which it runs only a stretch.

  bool operator<(const Style& other) const {
    return std::tie(form, finishes, is_checked, cut_axis) <
           std::tie(other.form, other.finishes, other.is_checked, other.cut_axis);
  }
};

/// A parameter of a kernel.
struct Slot {
  enum class Kind {
    value,     ///< The function's parameter `object`.
    iterator,  ///< That of a loop of the host.
    memory,    ///< A buffer, or a variable that outlives the kernel.
    end,       ///< The iteration of axis `index` at which to stop.
    first,
    block,  ///< Iterations for each work-item.
    wavefront,
    partials,  ///< Of part `index` of the reductions, one for each group.
    parts,     ///< How many there are.
    nan_line,  ///< Gets the line of a minimum or maximum in which a NaN makes C forget the earlier values.
  };

  Kind kind = Kind::value;
  const Object* object = nullptr;
  std::size_t index = 0;
};

struct KernelText {
  std::string name;
  std::string text;  ///< OpenCL C.
  std::vector<Slot> slots;
  bool sets_flag = false;
  bool needs_exact_division = false;
};

KernelText write_kernel(const Plan& plan, const Task& task, const Style& style);

}  // namespace kernwerk::loops
