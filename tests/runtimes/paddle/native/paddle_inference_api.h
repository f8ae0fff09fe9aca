// The part of Paddle Inference's C++ API that generated code calls, under the official header's name.
//
// Paddle's wheels export this API but ship no headers for it. Names, parameter types, default
// arguments and enum values follow the official headers; a call that a version lacks fails to link.
// Define PADDLE_SERIES as 26, 30, 31 and so on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <unordered_set>
#include <vector>

namespace paddle {

class PaddlePassBuilder {
 public:
  void AppendPass(const std::string& pass);
  void InsertPass(size_t index, const std::string& pass);
  void DeletePass(const std::string& pass);
  const std::vector<std::string>& AllPasses() const;

 private:
  std::vector<std::string> passes_;  // an empty base would overlap PassStrategy's virtual table
};

class PassStrategy : public PaddlePassBuilder {
 public:
  virtual ~PassStrategy();
};

class AnalysisPredictor {
 public:
  ~AnalysisPredictor();
  static void operator delete(void* predictor) { ::operator delete(predictor); }
};

struct AnalysisConfig {
  enum class Precision { kFloat32 = 0, kInt8, kHalf, kBf16 };
  using Names = std::unordered_set<std::string>;
  using ShapeMap = std::map<std::string, std::vector<int>>;

  AnalysisConfig();
  AnalysisConfig(const AnalysisConfig& other);
  AnalysisConfig& operator=(const AnalysisConfig&) = delete;  // the real one has const members
  ~AnalysisConfig();

  void SetModel(const std::string& folder);
  void SetModel(const std::string& program, const std::string& params);
  void SetProgFile(const std::string& program);
  void SetParamsFile(const std::string& params);
  void SetModelBuffer(const char* program, size_t program_size, const char* params, size_t size);
  void SetOptimCacheDir(const std::string& folder);
  void EnableSaveOptimModel(bool on);
  void UseOptimizedModel(bool on = true);
  void DisableFCPadding();

  void EnableUseGpu(uint64_t pool_mb, int device_id = 0, Precision = Precision::kFloat32);
  void DisableGpu();
  void EnableCUDNN();
  void EnableGpuMultiStream();
  void Exp_EnableUseCutlass();
  void EnableLowPrecisionIO(bool on = true);
  void Exp_DisableMixedPrecisionOps(const Names& ops);
  bool use_gpu() const;
  float fraction_of_gpu_memory_for_pool() const;

  void EnableXpu(int l3_size = 0xfffc00, bool l3_locked = false, bool autotune = false,
                 const std::string& autotune_file = "", const std::string& precision = "int16",
                 bool adaptive_seqlen = false, bool multi_stream = false);
  void SetXpuDeviceId(int device_id = 0);
  void EnableIpu(int devices = 1, int micro_batch = 1, bool pipelining = false, int batches = 1);
  void SetIpuConfig(bool fp16 = false, int replicas = 1, float memory_share = 1.0,
                    bool half_partial = false, bool model_runtime_executor = false);
  void EnableCustomDevice(const std::string& type, int id = 0, Precision = Precision::kFloat32);

  void EnableONNXRuntime();
  void EnableORTOptimization();
  bool use_onnxruntime() const;
  void EnableLiteEngine(Precision = Precision::kFloat32, bool zero_copy = false,
                        const std::vector<std::string>& passes_filter = {},
                        const std::vector<std::string>& ops_filter = {});
  void EnableOpenVINOEngine(Precision precision);
  bool openvino_engine_enabled() const;

  void EnableTensorRtEngine(int64_t workspace = 1 << 30, int max_batch = 1, int min_subgraph = 3,
                            Precision = Precision::kFloat32, bool use_static = false,
                            bool calibrate = true, bool cuda_graph = false);
  bool tensorrt_engine_enabled() const;
  void SetTRTDynamicShapeInfo(ShapeMap min, ShapeMap max, ShapeMap opt, bool no_fp16 = false);
  void EnableTunedTensorRtDynamicShape(const std::string& file = "", bool rebuild = true);
  void CollectShapeRangeInfo(const std::string& file);
  void Exp_DisableTensorRtOPs(const std::vector<std::string>& ops);
  void EnableVarseqlen();
  void EnableTensorRtDLA(int core = 0);
  void EnableTensorRtInspector(bool serialize = false);
  void SetTensorRtOptimizationLevel(int level);

  void EnableMKLDNN();
  void DisableMKLDNN();
  void SetMkldnnCacheCapacity(int capacity);
  void SetMKLDNNOp(Names ops);
  void DisableMkldnnFcPasses();
  void EnableMkldnnBfloat16();
  void EnableMkldnnInt8(const Names& ops = {});
  bool mkldnn_enabled() const;
  void EnableONEDNN();
  void DisableONEDNN();
  void SetOnednnCacheCapacity(int capacity);
  void SetONEDNNOp(Names ops);
  void DisableOnednnFcPasses();
  void EnableOnednnBfloat16();
  void EnableOnednnInt8(const Names& ops = {});
  bool onednn_enabled() const;
  void SetBfloat16Op(Names ops);

  void SetCpuMathLibraryNumThreads(int threads);
  int cpu_math_library_num_threads() const;
  void SwitchIrOptim(int on = true);
#if PADDLE_SERIES >= 30
  void SwitchIrDebug(int on = true, const std::vector<std::string>& passes = {});
#else
  void SwitchIrDebug(int on = true);
#endif
  void EnableNewIR(bool on = true);
  void EnableNewExecutor(bool on = true);
  void SetOptimizationLevel(int level);
  void EnableCINN();
  void EnableMemoryOptim(bool on = true);
  void EnableProfile();
  void DisableGlogInfo();
  void DeletePass(const std::string& pass);
  void EnableCustomPasses(const std::vector<std::string>& passes, bool only = false);
  PassStrategy* pass_builder() const;
  std::string Summary();

 private:
  alignas(16) unsigned char storage_[16384];
};

}  // namespace paddle

namespace paddle_infer {

using Config = paddle::AnalysisConfig;
using PrecisionType = Config::Precision;

enum DataType { FLOAT32, INT64, INT32, UINT8, INT8, FLOAT16, BOOL, FLOAT64, BFLOAT16 };

class Tensor {
 public:
  void Reshape(const std::vector<int>& shape);
  template <typename T>
  void CopyFromCpu(const T* data);
  template <typename T>
  void CopyToCpu(T* data) const;
  std::vector<int> shape() const;
  DataType type() const;

  // The real object is larger, so a sized delete would be wrong.
  static void operator delete(void* tensor) { ::operator delete(tensor); }

 private:
  std::string name_;
};

class Predictor {
 public:
  Predictor() = delete;
  Predictor(const Predictor&) = delete;
  std::vector<std::string> GetInputNames();
  std::vector<std::string> GetOutputNames();
  std::unique_ptr<Tensor> GetInputHandle(const std::string& name);
  std::unique_ptr<Tensor> GetOutputHandle(const std::string& name);
  bool Run();
  std::unique_ptr<Predictor> Clone(void* stream = nullptr);

 private:
  std::unique_ptr<paddle::AnalysisPredictor> predictor_;
};

std::shared_ptr<Predictor> CreatePredictor(const Config& config);
std::string GetVersion();
std::tuple<int, int, int> GetTrtCompileVersion();
std::tuple<int, int, int> GetTrtRuntimeVersion();
void UpdateDllFlag(const char* name, const char* value);

}  // namespace paddle_infer
