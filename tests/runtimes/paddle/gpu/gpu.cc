// Lets a program that links a CPU wheel past the calls that need a GPU, as sitecustomize.py does
// for Python. Compile it with hidden visibility, so that Paddle itself keeps its own.
// The signatures are those of Paddle v2.6.2's paddle_analysis_config.h.
#include <sys/stat.h>

#include <cstring>
#include <iostream>

#include "paddle_inference_api.h"

namespace paddle {
void AnalysisConfig::EnableUseGpu(uint64_t, int, Precision) {}
bool AnalysisConfig::use_gpu() const { return true; }
float AnalysisConfig::fraction_of_gpu_memory_for_pool() const { return 0; }
void AnalysisConfig::EnableTensorRtEngine(int64_t, int, int, Precision, bool, bool, bool) {}
void AnalysisConfig::EnableTunedTensorRtDynamicShape(const std::string& file, bool) {
  std::cout << "ranges in <" << file << ">" << std::endl;
}
}  // namespace paddle

namespace paddle_infer {
std::tuple<int, int, int> GetTrtCompileVersion() { return {8, 6, 1}; }
std::tuple<int, int, int> GetTrtRuntimeVersion() { return {8, 6, 1}; }
}  // namespace paddle_infer

// C looks for the driver's device file. Link with --wrap=stat.
extern "C" int __real_stat(const char* path, struct stat* status);
extern "C" int __wrap_stat(const char* path, struct stat* status) {
  return __real_stat(std::strcmp(path, "/dev/nvidiactl") ? path : "/", status);
}
