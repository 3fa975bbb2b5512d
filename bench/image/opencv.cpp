#include <opencv2/core/cuda.hpp>  // Defines an Event that clang-tidy would else take for kernwerk's.
#include <opencv2/imgproc.hpp>

#include "cases.hpp"

namespace kernwerk::imaging {

std::vector<Contender> opencv(const Case& job, std::vector<std::uint8_t>& from, int side) {
  if (job.volume || job.kind == Kind::magnitude) return {};
  const cv::Mat in{side, side, CV_MAKETYPE(job.bytes ? CV_8U : CV_32F, job.channels), from.data()};
  const int result_side = static_cast<int>(job.result_size({side, side})[0]);
  const cv::Mat out(result_side, result_side, in.type());
  const cv::Mat weights = cv::Mat(job.weights(), true).reshape(1, job.taps);

  const auto filter = [=](const cv::Mat& a, const cv::Mat& b) {
    const cv::Size window{job.taps, job.taps};
    constexpr int border = cv::BORDER_REPLICATE;
    switch (job.kind) {
      case Kind::gaussian:
        return cv::GaussianBlur(a, b, window, job.sigma(), job.sigma(), border);
      case Kind::median:
        return cv::medianBlur(a, b, job.taps);
      case Kind::sobel:
        return cv::Sobel(a, b, -1, 1, 0, 3, 1, 0, border);
      case Kind::convolution:
        return cv::filter2D(a, b, -1, weights, {-1, -1}, 0, border);
      case Kind::erosion:
        return cv::erode(a, b, cv::Mat::ones(window, CV_8U), {-1, -1}, 1, border);
      case Kind::resize:
        return cv::resize(a, b, b.size());
      default:
        return cv::warpAffine(a, b, cv::Matx23d{small_turn.data()}, b.size(),
                              cv::INTER_LINEAR | cv::WARP_INVERSE_MAP, border);
    }
  };
  const auto way = [&](const std::string& name, const std::function<void()>& start) {
    return Contender{name, {start}, [=] {
                       start();
                       return std::vector(out.datastart, out.dataend);
                     }};
  };
  std::vector ways{way("OpenCV", [=] { filter(in, out); })};

  // OpenCV runs most of these on one core. A band of a cv::Mat sees the rows around it, except in medianBlur.
  if (job.kind != Kind::resize && job.kind != Kind::warp && !(job.bytes && job.kind == Kind::gaussian)) {
    const auto band = [=](const cv::Range& rows) { filter(in.rowRange(rows), out.rowRange(rows)); };
    ways.push_back(way("OpenCV, a band for each core", [=] {
      cv::parallel_for_({0, side}, band, cv::getNumThreads());
    }));
  }
  return ways;
}

}  // namespace kernwerk::imaging
