"""One program in three languages: for each model, print its Summary, then run it on the tiny input.

A model that can't be loaded prints `! ` and the error. The log of passes goes to stdout too.
"""

from collections.abc import Iterable
from pathlib import Path

from tests.runtimes.paddle.support import link_c, link_cpp, run_native, sections, wheel

PYTHON = """
import os, numpy, app

os.dup2(1, 2)
x = (numpy.arange(192).reshape(1, 3, 8, 8) / 192).astype("float32")
for name, loader in app.MODELS.items():
    print("@@", name, flush=True)
    try:
        config = loader.config()
        if not config.model_from_memory():
            print(config.summary(), flush=True)
        print("=", *loader.load().run({"x": x})[0].ravel(), flush=True)
    except app.DeploymentError as error:
        print("!", error, flush=True)
"""

CPP = r"""
#include <unistd.h>
#include "app.hpp"

template <typename Configure, typename Load>
void Try(const std::string& name, Configure configure, Load load) {
  std::vector<float> x(192);
  for (int i = 0; i < 192; ++i) x[i] = i / 192.0f;
  std::cout << "@@ " << name << std::endl;
  try {
    auto config = configure({});
    if (name.find("memory") != 0) std::cout << config.Summary() << std::endl;
    const app::Tensor y = load({}).Run({{"x", app::Tensor({1, 3, 8, 8}, x)}})[0];
    std::cout << "= " << y.data<float>()[0] << " " << y.data<float>()[1] << std::endl;
  } catch (const app::DeploymentError& error) {
    std::cout << "! " << error.what() << std::endl;
  }
}

#define TRY(model) Try(#model, app::model::MakeConfig, app::model::Load);
int main() {
  dup2(1, 2);
  EACH
}
"""

# For scripts that import app.
PYTHON_ERROR = """
def error(action):
    try:
        action()
    except app.DeploymentError as caught:
        return str(caught)
"""

C_RUN = r"""
#include <unistd.h>
#include "app.h"

static void run(PD_Predictor* predictor) {
  float x[192], y[2];
  for (int i = 0; i < 192; ++i) x[i] = (float)i / 192;
  PD_Tensor* input = PD_PredictorGetInputHandle(predictor, "x");
  PD_TensorReshape(input, 4, (int32_t[]){1, 3, 8, 8});
  PD_TensorCopyFromCpuFloat(input, x);
  if (!PD_PredictorRun(predictor)) exit(1);
  PD_OneDimArrayCstr* names = PD_PredictorGetOutputNames(predictor);
  PD_Tensor* output = PD_PredictorGetOutputHandle(predictor, names->data[0]);
  PD_TensorCopyToCpuFloat(output, y);
  printf("= %f %f\n", y[0], y[1]);
  PD_TensorDestroy(input);
  PD_TensorDestroy(output);
  PD_OneDimArrayCstrDestroy(names);
  PD_PredictorDestroy(predictor);
}
"""

C = r"""
static void try(const char* name, PD_Config* (*configure)(const app_options*, char*, size_t),
                PD_Predictor* (*load)(const app_options*, char*, size_t)) {
  char error[1024];
  printf("@@ %s\n", name);
  PD_Config* config = configure(NULL, error, sizeof error);
  if (!config) {
    printf("! %s\n", error);
    if (load(NULL, NULL, 0)) exit(1);
    return;
  }
  PD_Cstr* summary = PD_ConfigSummary(config);
  if (strncmp(name, "memory", 6) != 0) puts(summary->data);
  PD_CstrDestroy(summary);
  PD_ConfigDestroy(config);
  run(load(NULL, error, sizeof error));
}

#define TRY(model) try(#model, app_##model##_config, app_##model##_load);
int main(void) {
  setvbuf(stdout, NULL, _IONBF, 0);
  dup2(1, 2);
  EACH
  return 0;
}
"""


def drive(language: str, generated: Path, version: str, models: Iterable[str], **options) -> dict:
    """What the program printed for each model."""
    each = " ".join(f"TRY({name})" for name in models)
    if language == "python":
        done = wheel(version).run(PYTHON, path=generated, cwd=generated.parent, **options)
    elif language == "cpp":
        done = run_native(link_cpp(CPP.replace("EACH", each), generated, version), **options)
    else:
        done = run_native(link_c(C_RUN + C.replace("EACH", each), generated, version), **options)
    return sections(done.stdout)
