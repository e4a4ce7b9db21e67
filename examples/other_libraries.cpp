// Eigen's matrices and OpenCV's images, in and out. quartet depends on neither.
#include <Eigen/Core>
#include <opencv2/core.hpp>
#include <quartet/quartet.hpp>

namespace q = quartet;

int main() {
  const q::context ctx;

  Eigen::MatrixXf m = Eigen::MatrixXf::Random(3, 5);
  const Eigen::MatrixXf expected_matrix = m.rowwise().reverse();
  const auto x = q::upload(ctx, m.data(), {m.rows(), m.cols()}, {m.rowStride(), m.colStride()});
  x.slice(1, {}, {}, -1).copy_to(m.data(), {m.rowStride(), m.colStride()});

  cv::Mat frame(40, 50, CV_8U);
  cv::randu(frame, 0, 256);
  cv::Mat expected_frame = frame.clone();
  const cv::Rect region(5, 5, 30, 20);
  cv::flip(frame(region), expected_frame(region), 0);
  cv::Mat roi = frame(region);  // its rows have gaps between them
  const auto image = q::upload(ctx, roi.ptr<std::uint8_t>(), {roi.rows, roi.cols}, {roi.step1(), 1});
  image.slice(0, {}, {}, -1).copy_to(roi.ptr<std::uint8_t>(), {roi.step1(), 1});

  return m == expected_matrix && cv::countNonZero(frame != expected_frame) == 0 ? 0 : 1;
}
