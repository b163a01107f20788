// FRACSPAN_FUZZ_ROUNDS sets the number of mutated files, for longer runs under the sanitizers.
#include <cstdlib>
#include <fracspan/model_stream.hpp>
#include <iterator>

#include "small_model.hpp"
#include "support.hpp"

namespace {

using fracspan::Fault;
using fracspan::Model;
using fracspan::Task;
namespace format = fracspan::detail::model;

Model load(const std::string& bytes) { return Model::load(bytes.data(), bytes.size()); }

TEST_CASE("a classifier predicts consistently and reports unusable channels") {
  Model model(make_small_model(Task::classify, 100));
  Eigen::MatrixXd x = make_noise(2, 100);
  const Eigen::VectorXd probabilities = model.predict_proba(x);
  Eigen::Index best_index = 0;
  probabilities.maxCoeff(&best_index);
  CHECK(probabilities.size() == 3);
  CHECK(probabilities.sum() == Within{1});
  CHECK(model.predict(x) == static_cast<double>(best_index));
  CHECK(model.label(x) == model.classes()[static_cast<std::size_t>(best_index)]);
  CHECK_THROWS_CONTAINING(model.score(x), std::invalid_argument, "novelty");
  CHECK_THROWS_CONTAINING(model.predict(make_noise(100, 2)), std::invalid_argument,
                          "channels must be 2");

  Model scaled = model;
  scaled.scale_samples({0x1p-10, 0x1p-10});
  CHECK(is_identical(scaled.predict_proba(x * 1024), probabilities));
  model.predict(make_noise(2, 333, 1));  // A call at another length must not change later results.
  CHECK(is_identical(model.predict_proba(x), probabilities));

  x.row(1) *= 1e3;
  const fracspan::Assessment assessment = model.assess(x);
  CHECK(assessment.fault == Fault::too_large);
  CHECK(assessment.channel == 1);
  CHECK(!assessment.unknown);
  x.row(0).setZero();
  CHECK(model.label(x) == "unknown");
  CHECK(model.predict_proba(x)[0] == Within{1.0 / 3});
  CHECK(model.assess(Eigen::MatrixXd(2, 0)).fault == Fault::empty);
}

TEST_CASE("regression and novelty models predict values and alarms") {
  Eigen::MatrixXd x = make_noise(2, 100);
  Model regressor(make_small_model(Task::regress, 100));
  CHECK(std::isfinite(regressor.predict(x)));
  CHECK(std::isnan(regressor.predict(0 * x)));

  Model::Parameters parameters = make_small_model(Task::novelty, 100);
  const double anomaly_score = -Model(parameters).score(x);
  parameters.threshold = 0.99 * anomaly_score;
  CHECK(Model(parameters).predict(x) == -1);
  parameters.threshold = 1.01 * anomaly_score;
  CHECK(Model(parameters).predict(x) == 1);
  x.row(1).setOnes();
  CHECK(Model(parameters).assess(x).alarm);
}

TEST_CASE("Model::load reads a saved file and rejects truncated or corrupted files") {
  CHECK(format::compute_checksum("123456789") == 0xcbf43926);
  Model model(make_small_model(Task::classify, 100));
  const std::string bytes = format::to_bytes(model.parameters());
  const std::string path = "model_test.fracspan";
  std::ofstream(path, std::ios::binary) << bytes;
  CHECK(is_identical(Model::load(path).predict_proba(make_noise(2, 100)),
                     model.predict_proba(make_noise(2, 100))));
  std::filesystem::resize_file(path, 10);
  CHECK_THROWS_CONTAINING(Model::load(path), std::invalid_argument, "truncated");
  std::filesystem::remove(path);
  CHECK_THROWS_CONTAINING(Model::load(path), std::invalid_argument, "cannot read model_test");

  for (std::size_t i = 0; i < bytes.size(); ++i) {
    CHECK_THROWS_CONTAINING(load(bytes.substr(0, i)), std::invalid_argument, "model");
    std::string corrupted = bytes;
    corrupted[i] = static_cast<char>(corrupted[i] ^ 1 << i % 8);
    CHECK_THROWS_CONTAINING(load(corrupted), std::invalid_argument, "model");
  }
}

TEST_CASE("a file of format 1 is rewritten as format 1") {
  Model::Parameters parameters = make_small_model(Task::classify, 100);
  const std::string latest_bytes = format::to_bytes(parameters);
  parameters.format_version = 1;
  const std::string bytes = format::to_bytes(parameters);
  CHECK(bytes.size() < latest_bytes.size());
  CHECK(format::to_bytes(format::from_bytes(bytes)) == bytes);
}

TEST_CASE("a long case is evaluated in windows, and a short or sparse one is unknown") {
  Model::Parameters parameters = make_small_model(Task::regress, 100);
  parameters.min_usable_length = 90;
  parameters.max_usable_length = 100;
  parameters.max_missing_fractions = {0.05, 0.05};
  Model model(parameters);
  Eigen::MatrixXd x = make_noise(2, 170);
  const double first = model.predict(x.leftCols(100));
  CHECK(model.predict(x.leftCols(106)) == first);
  CHECK(model.predict(x) == Within{(first + model.predict(x.rightCols(100))) / 2});
  CHECK(model.assess(x.leftCols(90)).fault == Fault::none);
  CHECK(model.assess(x.leftCols(89)).fault == Fault::too_short);
  x.middleCols(10, 5).setConstant(std::nan(""));
  CHECK(model.assess(x.leftCols(100)).fault == Fault::none);
  x.col(50).setConstant(std::nan(""));
  CHECK(model.assess(x.leftCols(100)).fault == Fault::sparse);
  CHECK(model.predict(x) == model.predict(x.rightCols(100)));
}

TEST_CASE("bind_channels selects, reorders and converts the caller's channels") {
  Model::Parameters parameters = make_small_model(Task::classify, 100);
  parameters.channel_names = {"C3", "C4"};
  parameters.units = {"uV", "uV"};
  Model model(parameters);
  const Eigen::MatrixXd x = make_noise(2, 100);
  const Eigen::VectorXd expected = model.predict_proba(x);

  Eigen::MatrixXd rows(3, 100);
  rows << x.row(1) / 1000, make_noise(1, 100, 1), x.row(0);
  model.bind_channels({"EEG C4-REF", "C4-P4", "c3.."}, {"mV", "g", "\xc2\xb5V"});
  CHECK(model.channels() == 3);
  CHECK((model.predict_proba(rows) - expected).norm() < 1e-6);
  model.scale_samples({0.5, 1, 0.25});
  rows.row(0) *= 2;
  rows.row(2) *= 4;
  CHECK((model.predict_proba(rows) - expected).norm() < 1e-6);

  using Error = std::invalid_argument;
  Model unbound(parameters);
  CHECK_THROWS_CONTAINING(unbound.bind_channels({"C3", "C4-P4"}), Error, "lack the model's");
  CHECK_THROWS_CONTAINING(unbound.bind_channels({"C3", "c4", "C4.."}), Error, "several");
  CHECK_THROWS_CONTAINING(unbound.bind_channels({"C3", "C4"}, {"uV", "g"}), Error, "converted");
  CHECK(is_identical(unbound.predict_proba(x), expected));
  CHECK(format::normalize_channel_name("EOG left") == "eog left");
  CHECK(format::get_unit_factor("g", "mm/s^2") == Within{9806.65, 1e-9});
}

/// Returns a table of numbers that tests/model/cpp_fixture.py wrote.
Eigen::MatrixXd read_fixture(const std::filesystem::path& path, Eigen::Index row_count) {
  std::ifstream file(path);
  const std::vector<double> values{std::istream_iterator<double>(file), {}};
  REQUIRE(!values.empty());
  return Eigen::Map<const Eigen::MatrixXd>(values.data(), row_count,
                                           static_cast<Eigen::Index>(values.size()) / row_count);
}

TEST_CASE("raw samples give Python's probabilities through the stored reference and filter") {
  const auto directory = std::filesystem::path(__FILE__).parent_path() / "data";
  Model model = Model::load(directory / "preprocessed.fracspan");
  model.bind_channels({"EEG Cz-REF", "EEG C4-REF", "EEG C3-REF"}, {"nV", "nV", "nV"});
  const Eigen::MatrixXd samples = read_fixture(directory / "samples.txt", 3);
  const auto window = static_cast<Eigen::Index>(model.window());

  const Eigen::MatrixXd predicted = read_fixture(directory / "predict_proba.txt", 2);
  for (Eigen::Index i = 0; i < predicted.cols(); ++i) {
    const Eigen::VectorXd actual = model.predict_proba(samples.middleCols(i * window, window));
    CHECK((actual - predicted.col(i)).norm() < 1e-5);
  }

  const Eigen::MatrixXd scanned = read_fixture(directory / "scan.txt", 2);
  fracspan::ModelStream stream(model, window / 2);
  for (const Eigen::Index chunk_length : {1, 77, 1000}) {
    Eigen::Index row = 0;
    stream.reset();
    for (Eigen::Index t = 0; t < samples.cols(); t += chunk_length) {
      const auto count = static_cast<std::size_t>(std::min(chunk_length, samples.cols() - t));
      stream.push(&samples(0, t), count, [&](std::uint64_t start, const auto& assessment) {
        CHECK(static_cast<Eigen::Index>(start) == row * window / 2);
        CHECK((assessment.values - scanned.col(row++)).norm() < 1e-5);
      });
    }
    CHECK(row == scanned.cols());
  }
}

/// Applies up to three random edits to a model file, and updates its header to match.
std::string mutate_file(std::string bytes, std::mt19937_64& random) {
  const auto random_below = [&](std::size_t end) {
    return static_cast<std::size_t>(random() % end);
  };
  const std::array special_values{0.0,
                                  -1.0,
                                  0.5,
                                  2.0,
                                  5e-324,
                                  1e-300,
                                  1e30,
                                  1.7e308,
                                  -1.7e308,
                                  std::nan(""),
                                  fracspan::detail::infinity};
  for (std::size_t edit_count = 1 + random_below(3); edit_count-- != 0;) {
    const std::size_t offset =
        format::header_size + random_below(bytes.size() - format::header_size - 8);
    const auto write = [&](auto value) { std::memcpy(&bytes[offset], &value, sizeof value); };
    const std::size_t kind = random_below(16);
    if (kind < 4) write(static_cast<char>(random_below(kind < 2 ? 10 : 256)));
    if (kind >= 4 && kind < 7) write((std::uint64_t{1} << random_below(64)) - random_below(2));
    if (kind >= 7 && kind < 10) write(static_cast<std::uint32_t>(0xffffffffU >> random_below(32)));
    if (kind >= 10 && kind < 14) write(special_values[random_below(special_values.size())]);
    if (kind == 14) bytes.erase(offset, 1 + random_below(8));
    if (kind == 15) bytes.insert(offset, 1 + random_below(8), '\0');
  }
  format::write_header(bytes, format::latest_format_version);
  return bytes;
}

TEST_CASE("a mutated model file is rejected or safe to run") {
  const char* round_count_text = std::getenv("FRACSPAN_FUZZ_ROUNDS");
  const unsigned long round_count =
      round_count_text != nullptr ? std::stoul(round_count_text) : 3000;
  std::mt19937_64 random(round_count);
  std::vector<std::string> originals;
  for (const Task task : {Task::classify, Task::regress, Task::novelty}) {
    Model::Parameters parameters = make_small_model(task, 100);
    if (task != Task::regress) {
      parameters.units = {"", ""};
      parameters.max_usable_length = 100;
      parameters.preprocessing = {{0, 1}, {-1, 0}, {0, 1}, {0.5, 0.5, 0, 1, -0.1, 0}, 9, {50, 50}};
    }
    originals.push_back(format::to_bytes(parameters));
  }
  unsigned long accepted_count = 0;
  for (unsigned long round = 0; round < round_count; ++round) {
    const std::string bytes = mutate_file(originals[round % 3], random);
    std::unique_ptr<Model> model;
    try {
      model = std::make_unique<Model>(load(bytes));
    } catch (const std::invalid_argument&) {
      continue;
    }
    ++accepted_count;
    Eigen::MatrixXd x = make_noise(static_cast<Eigen::Index>(model->channels()),
                                   static_cast<Eigen::Index>(random() % 130));
    if (x.size() != 0 && round % 4 == 0) x(x.size() / 2) = std::nan("");
    const fracspan::Assessment assessment = model->assess(x);
    if (model->task() == Task::classify) CHECK(assessment.values.sum() == Within{1});
    if (model->task() == Task::novelty) CHECK(assessment.values[0] >= 0);
  }
  CHECK(accepted_count > round_count / 10);
  CHECK(accepted_count < round_count);
}

}  // namespace
