/* The part of Paddle Inference's C API that generated code and the tests call, under the official
 * header's name. bridge.cc implements it. Define PADDLE_SERIES as 26, 30, 31 and so on. */
#ifndef PD_INFERENCE_API_H
#define PD_INFERENCE_API_H

#include <stddef.h>
#include <stdint.h>

typedef int8_t PD_Bool;
#define TRUE 1
#define FALSE 0
typedef int32_t PD_PrecisionType;
enum { PD_PRECISION_FLOAT32 = 0, PD_PRECISION_INT8, PD_PRECISION_HALF };

typedef struct PD_Config PD_Config;
typedef struct PD_Predictor PD_Predictor;
typedef struct PD_Tensor PD_Tensor;
typedef struct PD_Cstr { size_t size; char* data; } PD_Cstr;
typedef struct PD_OneDimArrayCstr { size_t size; char** data; } PD_OneDimArrayCstr;
typedef struct PD_OneDimArrayInt32 { size_t size; int32_t* data; } PD_OneDimArrayInt32;

#ifdef __cplusplus
extern "C" {
#endif

const char* PD_GetVersion(void);
void PD_CstrDestroy(PD_Cstr* text);
void PD_OneDimArrayCstrDestroy(PD_OneDimArrayCstr* array);
void PD_OneDimArrayInt32Destroy(PD_OneDimArrayInt32* array);

PD_Config* PD_ConfigCreate(void);
void PD_ConfigDestroy(PD_Config* c);
void PD_ConfigSetModel(PD_Config* c, const char* program, const char* params);
void PD_ConfigSetModelDir(PD_Config* c, const char* folder);
void PD_ConfigSetProgFile(PD_Config* c, const char* program);
void PD_ConfigSetParamsFile(PD_Config* c, const char* params);
void PD_ConfigSetModelBuffer(PD_Config* c, const char* program, size_t program_size,
                             const char* params, size_t params_size);
void PD_ConfigSetOptimCacheDir(PD_Config* c, const char* folder);
void PD_ConfigDisableFCPadding(PD_Config* c);
void PD_ConfigEnableUseGpu(PD_Config* c, uint64_t pool_mb, int32_t id, PD_PrecisionType precision);
void PD_ConfigDisableGpu(PD_Config* c);
PD_Bool PD_ConfigUseGpu(PD_Config* c);
void PD_ConfigEnableCudnn(PD_Config* c);
void PD_ConfigEnableGpuMultiStream(PD_Config* c);
void PD_ConfigEnableXpu(PD_Config* c, int32_t l3_size, PD_Bool l3_locked, PD_Bool autotune,
                        const char* autotune_file, const char* precision, PD_Bool adaptive_seqlen,
                        PD_Bool multi_stream);
#if PADDLE_SERIES >= 30 /* capi_exp/pd_config.h of v3.0.0-beta2 */
void PD_ConfigEnableCustomDevice(PD_Config* c, char* type, int32_t id, PD_PrecisionType precision);
#else
void PD_ConfigEnableCustomDevice(PD_Config* c, char* type, int32_t id);
#endif
void PD_ConfigEnableONNXRuntime(PD_Config* c);
PD_Bool PD_ConfigONNXRuntimeEnabled(PD_Config* c);
void PD_ConfigEnableORTOptimization(PD_Config* c);
void PD_ConfigEnableTensorRtEngine(PD_Config* c, int64_t workspace, int32_t max_batch,
                                   int32_t min_subgraph, PD_PrecisionType precision,
                                   PD_Bool use_static, PD_Bool calibrate);
void PD_ConfigSetTrtDynamicShapeInfo(PD_Config* c, size_t count, const char** names, size_t* ranks,
                                     int32_t** min, int32_t** max, int32_t** opt, PD_Bool no_fp16);
void PD_ConfigEnableTunedTensorRtDynamicShape(PD_Config* c, const char* file, PD_Bool rebuild);
void PD_ConfigCollectShapeRangeInfo(PD_Config* c, const char* file);
void PD_ConfigDisableTensorRtOPs(PD_Config* c, size_t count, const char** ops);
void PD_ConfigEnableVarseqlen(PD_Config* c);
void PD_ConfigEnableTensorRtDla(PD_Config* c, int32_t core);
void PD_ConfigEnableMKLDNN(PD_Config* c);
PD_Bool PD_ConfigMkldnnEnabled(PD_Config* c);
void PD_ConfigSetMkldnnCacheCapacity(PD_Config* c, int32_t capacity);
void PD_ConfigSetMkldnnOp(PD_Config* c, size_t count, const char** ops);
void PD_ConfigEnableMkldnnBfloat16(PD_Config* c);
void PD_ConfigSetBfloat16Op(PD_Config* c, size_t count, const char** ops);
void PD_ConfigEnableMkldnnInt8(PD_Config* c);
void PD_ConfigSetCpuMathLibraryNumThreads(PD_Config* c, int32_t threads);
void PD_ConfigSwitchIrOptim(PD_Config* c, PD_Bool on);
void PD_ConfigSwitchIrDebug(PD_Config* c, PD_Bool on);
void PD_ConfigEnableMemoryOptim(PD_Config* c, PD_Bool on);
void PD_ConfigEnableProfile(PD_Config* c);
void PD_ConfigDisableGlogInfo(PD_Config* c);
void PD_ConfigDeletePass(PD_Config* c, const char* pass);
void PD_ConfigInsertPass(PD_Config* c, size_t index, const char* pass);
void PD_ConfigAppendPass(PD_Config* c, const char* pass);
PD_OneDimArrayCstr* PD_ConfigAllPasses(PD_Config* c);
PD_Cstr* PD_ConfigSummary(PD_Config* c);
#if PADDLE_SERIES < 30
void PD_ConfigEnableLiteEngine(PD_Config* c, PD_PrecisionType precision, PD_Bool zero_copy,
                               size_t passes, const char** pass_names, size_t ops,
                               const char** op_names);
#endif
#if PADDLE_SERIES >= 32
void PD_ConfigEnableNewExecutor(PD_Config* c, PD_Bool on);
void PD_ConfigEnableNewIR(PD_Config* c, PD_Bool on);
void PD_ConfigUseOptimizedModel(PD_Config* c, PD_Bool on);
#endif

/* Since 2.5 the config stays the caller's, although the official header marks it as taken. */
PD_Predictor* PD_PredictorCreate(PD_Config* c);
PD_Predictor* PD_PredictorClone(PD_Predictor* p);
void PD_PredictorDestroy(PD_Predictor* p);
PD_OneDimArrayCstr* PD_PredictorGetOutputNames(PD_Predictor* p);
PD_Tensor* PD_PredictorGetInputHandle(PD_Predictor* p, const char* name);
PD_Tensor* PD_PredictorGetOutputHandle(PD_Predictor* p, const char* name);
PD_Bool PD_PredictorRun(PD_Predictor* p);
void PD_TensorDestroy(PD_Tensor* t);
void PD_TensorReshape(PD_Tensor* t, size_t rank, int32_t* shape);
PD_OneDimArrayInt32* PD_TensorGetShape(PD_Tensor* t);
void PD_TensorCopyFromCpuFloat(PD_Tensor* t, const float* data);
void PD_TensorCopyFromCpuInt64(PD_Tensor* t, const int64_t* data);
void PD_TensorCopyFromCpuInt32(PD_Tensor* t, const int32_t* data);
void PD_TensorCopyFromCpuInt8(PD_Tensor* t, const int8_t* data);
void PD_TensorCopyFromCpuUint8(PD_Tensor* t, const uint8_t* data);
void PD_TensorCopyToCpuFloat(PD_Tensor* t, float* data);

#ifdef __cplusplus
}
#endif
#endif
