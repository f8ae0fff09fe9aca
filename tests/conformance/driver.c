/* Does those commands of scenarios.toml that generated C has, as driver.py does with Python.
 * MODELS is X(name) for each model of the spec. C checks no request, so `run` takes only good ones,
 * of one tensor of float32. */
#define _XOPEN_SOURCE 700

#include "app.h"
#include "process.h"

static struct Handle {
  char name[32];
  PD_Predictor* predictor;
  PD_Tensor* (*output)(PD_Predictor*, size_t);
} handles[16];
static char text[1 << 20];

/* The one of this name, or else a new one. */
static struct Handle* handle_of(const char* name) {
  struct Handle* handle = handles;
  while (*handle->name && strcmp(handle->name, name)) ++handle;
  snprintf(handle->name, sizeof handle->name, "%s", name);
  return handle;
}

static int load(struct Handle* handle, const char* model) {
  if (handle->predictor) PD_PredictorDestroy(handle->predictor);
#define X(name)                                                     \
  if (!strcmp(model, #name)) {                                      \
    handle->predictor = app_##name##_load(NULL, text, sizeof text); \
    handle->output = app_##name##_output;                           \
  }
  MODELS
  return handle->predictor != NULL;
}

/* The word is such as x=float32[1,2]:0.5,1. */
static int run(struct Handle* handle, char* word) {
  static float values[1 << 16];
  int32_t shape[8];
  size_t rank = 0, count = 0;
  char *at = strchr(word, '['), *end = text;
  while (*at != ']') shape[rank++] = (int32_t)strtol(at + 1, &at, 10);
  for (++at; *at;) values[count++] = strtof(at + 1, &at);
  PD_Tensor* tensor = PD_PredictorGetInputHandle(handle->predictor, strtok(word, "="));
  PD_TensorReshape(tensor, rank, shape);
  PD_TensorCopyFromCpuFloat(tensor, values);
  PD_TensorDestroy(tensor);
  if (!PD_PredictorRun(handle->predictor)) return 0;
  for (size_t index = 0; (tensor = handle->output(handle->predictor, index)); ++index) {
    PD_OneDimArrayInt32* sizes = PD_TensorGetShape(tensor);
    PD_TensorCopyToCpuFloat(tensor, values);
    count = 1;
    for (size_t i = 0; i < sizes->size; count *= (size_t)sizes->data[i++]) {
      end += sprintf(end, "%s%d", i ? "," : " float32[", sizes->data[i]);
    }
    for (size_t i = 0; i < count; ++i) end += sprintf(end, "%s%.9g", i ? "," : "]:", values[i]);
    PD_OneDimArrayInt32Destroy(sizes);
    PD_TensorDestroy(tensor);
  }
  return 1;
}

int main(void) {
  static char line[1 << 16];
  while (fgets(line, sizeof line, stdin)) {
    char *verb = strtok(line, " \n"), *first = strtok(NULL, " \n"), *second = strtok(NULL, " \n");
    const char* said = do_to_process(verb, first);
    int ok = 1;
    snprintf(text, sizeof text, "%s", said ? said : "");
    if (!strcmp(verb, "load")) ok = load(handle_of(first), second);
    else if (!strcmp(verb, "run")) ok = run(handle_of(first), second);
    else if (!strcmp(verb, "check")) ok = app_check(text, sizeof text);
    else if (!strcmp(verb, "apply_env")) ok = app_apply_env();
    else if (!said) return 1;
    reply(ok ? "ok" : "DeploymentError", text);
  }
  for (struct Handle* handle = handles; *handle->name; ++handle) {
    if (handle->predictor) PD_PredictorDestroy(handle->predictor);
  }
  return 0;
}
