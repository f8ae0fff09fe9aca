// Runs the model on whichever target CMake was given.

#include <iostream>

#include "demo.hpp"

int main() try {
  demo::Model model = demo::net::Load();
  demo::Tensor x(demo::DataType::kFloat32, demo::net::kInputs.at("x").opt);
  for (std::size_t i = 0; i < x.size(); ++i) x.data<float>()[i] = float(i) / float(x.size());
  const demo::Tensor y = model.Run({{"x", x}}).front();

  std::cout << model.info().backend;
  for (std::size_t i = 0; i < y.size(); ++i) std::cout << ' ' << y.data<float>()[i];
  std::cout << '\n';
} catch (const demo::DeploymentError& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
