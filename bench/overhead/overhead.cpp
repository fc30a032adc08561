// Times one run of a model through TF_SessionRun, TF_ModelRun and tfgo::Model. The inputs are float32 zeros, with 1 for
// each size that may vary.
//
//   overhead MODEL
#include <chrono>
#include <cstdio>
#include <functional>

#include "tfgo/model.hpp"

namespace {

struct Way {
  const char* name;
  std::function<void()> run;
  double least_us = 1e18;
};

// The ways take turns, and each keeps its best turn, so that a busy moment favours none.
void report(std::vector<Way> ways) {
  using Clock = std::chrono::steady_clock;
  for (auto end = Clock::now() + std::chrono::seconds(3); Clock::now() < end;) {
    for (Way& way : ways) {
      auto start = Clock::now();
      int runs = way.least_us < 100 ? 200 : 1;
      for (int i = 0; i < runs; i++) way.run();
      std::chrono::duration<double, std::micro> spent = Clock::now() - start;
      way.least_us = std::min(way.least_us, spent.count() / runs);
    }
  }
  for (const Way& way : ways) std::printf("%-24s %10.2f µs\n", way.name, way.least_us);
}

TF_Output port(TF_Graph* graph, const std::string& tensor) {
  size_t colon = tensor.find(':');
  return {TF_GraphOperationByName(graph, tensor.substr(0, colon).c_str()), std::stoi(tensor.substr(colon + 1))};
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  tfgo::Options options;
  options.threads = 1;
  tfgo::Model model(argv[1], options);
  TF_Status* status = TF_NewStatus();
  TF_Graph* graph = TF_NewGraph();
  TF_SessionOptions* one_thread = TF_NewSessionOptions();
  TF_SetConfig(one_thread, "\x10\x01", 2, status);
  const char* tag = "serve";
  TF_Session* session = TF_LoadSessionFromSavedModel(one_thread, nullptr, argv[1], &tag, 1, graph, nullptr, status);

  int num_inputs, num_outputs;
  const TF_ModelSpec* takes = TF_ModelInputs(model.get(), nullptr, &num_inputs, status);
  const TF_ModelSpec* gives = TF_ModelOutputs(model.get(), nullptr, &num_outputs, status);
  tfgo::Tensors named;
  std::vector<TF_ModelInput> inputs(num_inputs);
  std::vector<TF_ModelOutput> outputs(num_outputs);
  std::vector<TF_Output> feeds, fetches;
  std::vector<TF_Tensor*> values, results(num_outputs);
  for (int i = 0; i < num_inputs; i++) {
    tfgo::Shape shape(takes[i].dims, takes[i].dims + std::max(takes[i].num_dims, 0));
    size_t count = 1;
    for (int64_t& size : shape) count *= size = std::abs(size);
    values.push_back(named.emplace(takes[i].name, tfgo::Tensor(shape, std::vector<float>(count))).first->second.get());
    inputs[i].name = takes[i].name;
    inputs[i].tensor = values.back();
    feeds.push_back(port(graph, takes[i].tensor_name));
  }
  for (int i = 0; i < num_outputs; i++) {
    outputs[i].name = gives[i].name;
    fetches.push_back(port(graph, gives[i].tensor_name));
  }

  auto check = [&] {
    if (TF_GetCode(status) != TF_OK) throw tfgo::Error(TF_GetCode(status), TF_Message(status));
  };
  auto through_session = [&] {
    TF_SessionRun(session, nullptr, feeds.data(), values.data(), num_inputs, fetches.data(), results.data(), num_outputs,
                  nullptr, 0, nullptr, status);
    check();
    for (TF_Tensor* result : results) TF_DeleteTensor(result);
  };
  auto through_c = [&] {
    TF_ModelRun(model.get(), nullptr, inputs.data(), num_inputs, outputs.data(), num_outputs, status);
    check();
    for (TF_ModelOutput& output : outputs) TF_DeleteTensor(output.tensor);
  };
  report({{"TF_SessionRun", through_session}, {"C", through_c}, {"C++", [&] { model.run(named); }}});
}
