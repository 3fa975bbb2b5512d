// The public calls: they check their arguments, and put a verdict into words.

#include <cmath>

#include "algo/gemm/matrix.hpp"
#include "algo/solve/parts.hpp"
#include "support/fail.hpp"

namespace kernwerk::detail {
namespace {

using namespace solve_parts;

constexpr std::size_t most_systems = std::size_t{1} << 30;

void require_square(const Queue& queue, const MatrixView& a, std::string_view call) {
  if (a.rows != a.columns)
    fail(ErrorKind::invalid_argument, "{}: A must be square, but is {}", call, shape_text(a));
  require_usable(queue, a, fmt::format("{}: matrix A", call));
}

void require_single(const MatrixView& a, std::string_view call) {
  if (a.count != 1)
    fail(ErrorKind::invalid_argument, "{}: A must be one matrix, but is {}", call, shape_text(a));
}

void require_system(const Queue& queue, const MatrixView& a, const MatrixView& b, std::string_view call) {
  if (a.rows != a.columns || a.rows != b.rows || a.count != b.count) {
    fail(ErrorKind::invalid_argument,
         "{}: the shapes do not match: A is {}, and B is {}; A must be square, with B's rows", call,
         shape_text(a), shape_text(b));
  }
  if (a.count > most_systems) {
    fail(ErrorKind::invalid_argument, "{}: {} systems are more than the limit of {}", call, a.count,
         most_systems);
  }
  require_square(queue, a, call);
  const std::string name = fmt::format("{}: matrix B", call);
  require_usable(queue, b, name);
  require_writable(b, name);
  if (share_elements(a, b)) fail(ErrorKind::invalid_argument, "{} overlaps matrix A", name);
}

void require_solvable(const Verdict& verdict, const MatrixView& a, std::string_view call,
                      std::string_view defect = "is singular") {
  if (!verdict) return;
  const double pivot = verdict->pivot;
  const std::string cause =
      fmt::format("{}: pivot {} (counting from 0) is {}",
                  std::isfinite(pivot) ? defect : "holds NaN or infinity, or overflows", verdict->index,
                  std::isnan(pivot) ? "NaN" : fmt::format("{:.3g}", pivot == 0 ? 0 : pivot));
  if (a.count == 1) fail(ErrorKind::numerical, "{}: the matrix {}", call, cause);
  fail(ErrorKind::numerical, "{}: matrix {} of the batch {}; {} of {} systems are left unsolved", call,
       verdict->system, cause, verdict->failures, a.count);
}

/// Runs `work` once the events have happened, and waits for it. An empty `matrix` needs none.
Verdict run(const Queue& queue, const std::vector<Event>& after, const MatrixView& matrix,
            const std::function<Verdict(const Plan&)>& work) {
  Verdict verdict;
  as_one_command(queue, after, [&](const Queue& ordered) {
    if (!matrix.empty()) verdict = work({ordered, matrix.region.element});
  }).wait();
  return verdict;
}

Factors factors_of(const Queue& queue, Method method, const MatrixView& a, const CommandOptions& options) {
  const std::string_view call = method == Method::lu ? "Lu" : "Cholesky";
  require_single(a, call);
  require_square(queue, a, call);
  Factorisation result{{a, region_of(Buffer<std::uint32_t>{})}};
  run(queue, options.after, a, [&](const Plan& plan) { return (result = factor(plan, method, a)).verdict; });
  require_solvable(result.verdict, a, call,
                   method == Method::lu ? "is singular" : "is not positive definite");
  return result.factors;
}

}  // namespace

void solve(const Queue& queue, const MatrixView& a, const MatrixView& b, const CommandOptions& options) {
  require_system(queue, a, b, "solve");
  const auto work = [&](const Plan& plan) { return solve_systems(plan, choose_batching(plan, b), a, b); };
  require_solvable(run(queue, options.after, b, work), a, "solve");
}

void solve_triangular(const Queue& queue, const MatrixView& a, const MatrixView& b, bool upper,
                      const TriangularOptions& options) {
  const std::string_view call = upper ? "solve_upper" : "solve_lower";
  require_single(a, call);
  require_system(queue, a, b, call);
  const auto work = [&](const Plan& plan) {
    const Verdict verdict = options.unit_diagonal ? Verdict{} : check_diagonal(plan, a);
    if (verdict) return verdict;
    const MatrixView x = gather_rows(plan, b);
    substitute(plan, a, upper ? Triangle::upper : Triangle::lower,
               options.unit_diagonal ? Diagonal::unit : Diagonal::stored, x);
    copy_matrix(plan.queue, x, b);
    return verdict;
  };
  require_solvable(run(queue, options.after, b, work), a, call);
}

Factors lu(const Queue& queue, const MatrixView& a, const CommandOptions& options) {
  return factors_of(queue, Method::lu, a, options);
}

Factors cholesky(const Queue& queue, const MatrixView& a, const CommandOptions& options) {
  return factors_of(queue, Method::cholesky, a, options);
}

Event solve(const Queue& queue, const Factors& factors, const MatrixView& b, const CommandOptions& options) {
  require_system(queue, factors.matrix, b, "solve");
  return as_one_command(queue, options.after, [&](const Queue& ordered) {
    if (!b.empty()) solve_with({ordered, b.region.element}, factors, b);
  });
}

}  // namespace kernwerk::detail
