// Tests tfgo/model.hpp on the demo model.
//
//   model-cpp MODEL IMAGE_OF_A_BAG FOLDER_TO_SAVE_TO
#include "tfgo/model.hpp"

#include <cstdlib>
#include <fstream>
#include <iostream>

#define EXPECT(...) ((__VA_ARGS__) ? void() : fail(__LINE__, #__VA_ARGS__ " is false"))
#define EXPECT_ERROR(code, words, ...) expect_error(__LINE__, code, words, [&] { __VA_ARGS__; })

namespace {

[[noreturn]] void fail(int line, const std::string& what) {
  std::cerr << __FILE__ << ":" << line << ": " << what << "\n";
  std::exit(1);
}

template <typename Work>
void expect_error(int line, TF_Code code, const std::string& start, Work work) {
  try {
    work();
  } catch (const tfgo::Error& error) {
    if (error.code() != code || std::string(error.what()).rfind(start, 0) != 0) fail(line, error.what());
    return;
  }
  fail(line, "nothing was thrown");
}

void test_tensors() {
  tfgo::Tensor x({2, 1}, std::vector<float>{1, 2});
  EXPECT(x.shape() == tfgo::Shape{2, 1} && x.size() == 2 && x.dtype() == TF_FLOAT && x.data<float>()[1] == 2);
  tfgo::Tensor shared = x, moved = std::move(x);
  shared.data<float>()[0] = 5;
  EXPECT(moved.data<float>()[0] == 5);
  EXPECT_ERROR(TF_FAILED_PRECONDITION, "the tensor is null", x.shape());
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "the tensor holds float32, and is read as int64", moved.data<int64_t>());
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "1 values do not fill the shape [2, 1]", tfgo::Tensor({2, 1}, std::vector{1}));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "1 values do not fill", tfgo::Tensor({-1, -1}, std::vector{1}));
  EXPECT(tfgo::Tensor({2}, std::vector<bool>{false, true}).data<bool>()[1]);
  EXPECT(tfgo::Tensor({0, 3}, std::vector<double>{}).size() == 0);
  std::vector<std::string> texts{std::string("a\0b", 3), std::string(100, 'x')};
  EXPECT(tfgo::Tensor({2}, texts).strings() == texts);
}

void test_model(const char* path, const tfgo::Tensor& image, const char* folder) {
  tfgo::Model model(path);
  EXPECT(model.signatures() == std::vector<std::string>{"serving_default"});
  tfgo::Spec file = model.inputs().at(0);
  EXPECT(file.name == "file" && file.dtype == TF_STRING && file.shape->empty() && model.outputs().size() == 2);
  auto outputs = model.run({{"file", image}});
  EXPECT(outputs.at("label").strings()[0] == "bag" && outputs.at("probability").data<float>()[0] > 0.9f);

  EXPECT_ERROR(TF_INVALID_ARGUMENT, R"(the input "file" is missing; the model takes "file" (string []))", model.run({}));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, R"(there is no input "x"; the model takes)", model.run({{"x", image}}));
  EXPECT_ERROR(TF_NOT_FOUND, R"(the model has no signature "fit"; its signatures are)", model.run({}, "fit"));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "a name or path must not", model.run({}, std::string("\0", 1)));
  EXPECT_ERROR(TF_NOT_FOUND, "there is no model at", tfgo::Model("absent"));

  tfgo::Spec variable = model.variables().at(0);
  EXPECT(model.variable(variable.name).shape() == variable.shape);
  model.save(folder);
  tfgo::Options options;
  options.tags = {"serve"};
  options.threads = 1;
  model = tfgo::Model(folder, options);
  EXPECT(model.run({{"file", image}}, "serving_default").at("label").strings() == outputs.at("label").strings());
}

}  // namespace

int main(int argc, char** argv) {
  EXPECT(argc == 4);
  std::ifstream file(argv[2], std::ios::binary);
  test_tensors();
  test_model(argv[1], tfgo::Tensor(std::string(std::istreambuf_iterator<char>(file), {})), argv[3]);
}
