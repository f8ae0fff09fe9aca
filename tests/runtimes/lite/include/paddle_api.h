// The names and signatures that generated code uses from Paddle Lite 2.12 and 2.13, so that it can
// be type-checked where there is no SDK. Nothing is defined, and no layout matches Lite's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace paddle::lite_api {

enum class TargetType { kHost, kX86, kARM, kOpenCL, kXPU, kMetal, kNNAdapter };
enum class PrecisionType { kFloat, kInt8, kInt32, kAny, kFP16, kBool, kInt64, kInt16, kUInt8, kFP64 };
enum class DataLayoutType {
  kNCHW, kAny, kNHWC, kImageDefault, kImageFolder, kImageNW, kMetalTexture2DArray, kMetalTexture2D
};
enum PowerMode {
  LITE_POWER_HIGH, LITE_POWER_LOW, LITE_POWER_FULL, LITE_POWER_NO_BIND, LITE_POWER_RAND_HIGH,
  LITE_POWER_RAND_LOW
};
enum CLTuneMode { CL_TUNE_NONE, CL_TUNE_RAPID, CL_TUNE_NORMAL, CL_TUNE_EXHAUSTIVE };
enum CLPrecisionType { CL_PRECISION_FP32, CL_PRECISION_FP16 };

bool IsOpenCLBackendValid(bool fp16 = false);

struct Place {
  Place(TargetType, PrecisionType, DataLayoutType);
};

struct Tensor {
  void Resize(const std::vector<int64_t>&);
  std::vector<int64_t> shape() const;
  PrecisionType precision() const;
  bool IsInitialized() const;
  template <typename T> const T* data() const;
  template <typename T> T* mutable_data() const;
};

class PaddlePredictor {
 public:
  virtual ~PaddlePredictor();
  std::string GetVersion() const;
  std::vector<std::string> GetInputNames();
  std::vector<std::string> GetOutputNames();
  std::unique_ptr<Tensor> GetInput(int);
  std::unique_ptr<const Tensor> GetOutput(int) const;
  void Run();
  std::shared_ptr<PaddlePredictor> Clone();
};

class ConfigBase {
 public:
  void set_model_dir(const std::string&);
  void set_threads(int);
  int threads() const;
  void set_power_mode(PowerMode);
  PowerMode power_mode() const;
  void set_x86_math_num_threads(int);
  int x86_math_num_threads() const;
  void add_discarded_pass(std::string);
  void set_opencl_precision(CLPrecisionType);
  void set_opencl_binary_path_name(const std::string& folder, const std::string& name);
  void set_opencl_tune(CLTuneMode, const std::string& folder = "", const std::string& name = "",
                       size_t repeats = 4);
  void set_metal_lib_path(const std::string&);
  void set_metal_use_mps(bool);
  bool metal_use_mps() const;
  void set_metal_use_aggressive(bool);
  void set_metal_use_memory_reuse(bool);
  bool check_nnadapter_device_name(const std::string&);
  void set_nnadapter_device_names(const std::vector<std::string>&);
  void set_nnadapter_context_properties(const std::string&);
  void set_nnadapter_model_cache_dir(const std::string&);
  void set_nnadapter_dynamic_shape_info(
      const std::map<std::string, std::vector<std::vector<int64_t>>>&);
  std::map<TargetType, std::shared_ptr<void>> target_configs() const;  // 2.13 only
};

class CxxConfig : public ConfigBase {
 public:
  void set_model_file(const std::string&);
  void set_param_file(const std::string&);
  std::string model_file() const;
  void set_valid_places(const std::vector<Place>&);
  void set_nnadapter_subgraph_partition_config_path(const std::string&);
  void set_nnadapter_mixed_precision_quantization_config_path(const std::string&);
  void set_xpu_dev_per_thread(int);
  void set_xpu_l3_cache_method(size_t bytes, bool locked);
  void set_xpu_l3_cache_autotune(bool);
  void set_xpu_gm_workspace_method(size_t bytes);
  void set_xpu_multi_encoder_method(const std::string& precision, bool adaptive_seqlen);
  void enable_xpu_multi_stream();
};

class MobileConfig : public ConfigBase {
 public:
  void set_model_from_file(const std::string&);
  const std::string& lite_model_file() const;
  bool check_fp16_valid();
};

template <typename Config>
std::shared_ptr<PaddlePredictor> CreatePaddlePredictor(const Config&);

}  // namespace paddle::lite_api
