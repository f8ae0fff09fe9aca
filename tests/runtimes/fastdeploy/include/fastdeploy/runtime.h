// The part of FastDeploy's C++ interface that generated code uses, declared for
// `-fsyntax-only`. No package holds the real headers. The layout is not the
// library's, so nothing compiled against this file can be linked to it.
//
// FD_PATCH is the N of FastDeploy 1.0.N: a name is declared only in the versions that have it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace fastdeploy {

enum Backend {
  UNKNOWN, ORT, TRT, PDINFER, POROS, OPENVINO, LITE, RKNPU2, SOPHGOTPU,
#if FD_PATCH >= 7
  HORIZONNPU,
#endif
};

enum Device {
  CPU, GPU, RKNPU, IPU, TIMVX, KUNLUNXIN, ASCEND, SOPHGOTPUD, DIRECTML,
#if FD_PATCH >= 7
  SUNRISENPU,
#endif
};

enum ModelFormat {
  PADDLE, ONNX, RKNN, TORCHSCRIPT, SOPHGO,
#if FD_PATCH >= 7
  HORIZON,
#endif
};

enum FDDataType { BOOL, INT16, INT32, INT64, FP16, FP32, FP64, UINT8, INT8 };

namespace rknpu2 {
enum CpuName { RK356X, RK3588 };
enum CoreMask {
  RKNN_NPU_CORE_AUTO, RKNN_NPU_CORE_0, RKNN_NPU_CORE_1, RKNN_NPU_CORE_2,
  RKNN_NPU_CORE_0_1, RKNN_NPU_CORE_0_1_2,
};
}  // namespace rknpu2

bool IsBackendAvailable(const Backend&);
bool ReadBinaryFromFile(const std::string&, std::string*);
void SetLogger(bool, bool);
std::string Str(const FDDataType&);

struct OrtBackendOption {
  int graph_optimization_level, inter_op_num_threads, execution_mode;
#if FD_PATCH >= 6
  bool enable_fp16;
#endif
};

struct TrtBackendOption {
  size_t max_batch_size, max_workspace_size;
  bool enable_fp16;
  std::string serialize_file;
#if FD_PATCH >= 5
  bool enable_log_info;
#endif
  void SetShape(const std::string&, const std::vector<int32_t>&, const std::vector<int32_t>&,
                const std::vector<int32_t>&);
};

struct IpuOption {
  int ipu_device_num, ipu_micro_batch_size, ipu_batches_per_step;
  bool ipu_enable_pipelining;
};

struct PaddleBackendOption {
  bool enable_log_info, enable_mkldnn, enable_trt, collect_trt_shape;
  int mkldnn_cache_size, gpu_mem_init_size;
  IpuOption ipu_option;
#if FD_PATCH >= 5
  bool enable_memory_optimize;
#endif
#if FD_PATCH >= 6
  bool switch_ir_debug;
#endif
  void DisableTrtOps(const std::vector<std::string>&);
  void DeletePass(const std::string&);
  void SetIpuConfig(bool, int, float, bool);
};

struct PorosBackendOption {
  bool long_to_int, use_nvidia_tf32, is_dynamic;
  int32_t unconst_ops_thres;
};

struct OpenVINOBackendOption {
  int num_streams;
#if FD_PATCH >= 5
  std::string affinity, hint;
#endif
  void SetDevice(const std::string&);
  void SetShapeInfo(const std::map<std::string, std::vector<int64_t>>&);
  void SetCpuOperators(const std::vector<std::string>&);
};

struct LiteBackendOption {
  Device device;
  int power_mode;
  bool enable_fp16;
  std::string nnadapter_subgraph_partition_config_path, nnadapter_context_properties,
      nnadapter_model_cache_dir, nnadapter_mixed_precision_quantization_config_path;
  std::map<std::string, std::vector<std::vector<int64_t>>> nnadapter_dynamic_shape_info;
#if FD_PATCH >= 7
  int64_t kunlunxin_gm_default_size;
#endif
};

struct RuntimeOption {
  void SetModelPath(const std::string&, const std::string&, const ModelFormat&);
  void SetModelBuffer(const std::string&, const std::string&, const ModelFormat&);
  void SetCpuThreadNum(int);
  void EnablePinnedMemory();

  void UseCpu();
  void UseGpu(int);
  void UseRKNPU2(rknpu2::CpuName, rknpu2::CoreMask);
  void UseIpu(int, int, bool, int);
  void UseTimVX();
  void UseKunlunXin(int, int, bool, bool, const std::string&, const std::string&, bool, bool);
  void UseAscend();
  void UseSophgo();
  void UseDirectML();
#if FD_PATCH >= 7
  void UseHorizon();
#endif

  void UsePaddleInferBackend();
  void UseOrtBackend();
  void UseTrtBackend();
  void UseOpenVINOBackend();
  void UsePaddleLiteBackend();
  void UsePorosBackend();

  OrtBackendOption ort_option;
  TrtBackendOption trt_option;
  PaddleBackendOption paddle_infer_option;
  PorosBackendOption poros_option;
  OpenVINOBackendOption openvino_option;
  LiteBackendOption paddle_lite_option;

  Backend backend;
  Device device;
};

struct FDTensor {
  std::string name;
  std::vector<int64_t> shape;
  FDDataType dtype;
  void* MutableData();
  const void* CpuData() const;
  int Nbytes() const;
  void Resize(const std::vector<int64_t>&, const FDDataType&, const std::string& = "");
};

struct TensorInfo {
  std::string name;
  std::vector<int> shape;
  FDDataType dtype;
};

struct Runtime {
  RuntimeOption option;
  ~Runtime();
  bool Init(const RuntimeOption&);
  bool Compile(std::vector<std::vector<FDTensor>>&);
  bool Infer(std::vector<FDTensor>&, std::vector<FDTensor>*);
  int NumOutputs();
  std::vector<TensorInfo> GetInputInfos();
  std::vector<TensorInfo> GetOutputInfos();
  Runtime* Clone();
};

}  // namespace fastdeploy
