// Does the commands of scenarios.toml with the generated C++, as driver.py does with Python.
// MODELS is X(name) for each model of the spec.
#include <deque>
#include <sstream>
#include <thread>

#include "app.hpp"
#include "process.h"

namespace {

using Words = std::vector<std::string>;
using Request = std::map<std::string, app::Tensor>;
using app::DataType;

std::map<std::string, app::Model> handles;
std::deque<std::vector<app::Tensor>> kept;

// Calls the action with each type's name, its DataType and a value of it.
template <typename Action>
void ForEachType(Action action) {
  action("float32", DataType::kFloat32, float{});
  action("float64", DataType::kFloat64, double{});
  action("bool", DataType::kBool, bool{});
  action("uint8", DataType::kUInt8, std::uint8_t{});
  action("int32", DataType::kInt32, std::int32_t{});
  action("int64", DataType::kInt64, std::int64_t{});
  action("uint64", DataType::kUInt64, std::uint64_t{});
  action("text", DataType::kString, std::string{});
}

Words Split(const std::string& text, char mark) {
  Words words;
  std::istringstream stream(text);
  for (std::string word; std::getline(stream, word, mark);) words.push_back(word);
  return words;
}

// Each word is such as x=float32[1,2]:0.5,1.
Request Read(const Words& words) {
  Request request;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('='), open = word.find('['), close = word.find("]:");
    std::vector<std::int64_t> shape;
    for (const auto& size : Split(word.substr(open + 1, close - open - 1), ',')) {
      shape.push_back(std::stoll(size));
    }
    const Words values = Split(word.substr(close + 2), ',');
    ForEachType([&](const char* name, DataType type, auto zero) {
      using T = decltype(zero);
      if (word.substr(equals + 1, open - equals - 1) != name) return;
      app::Tensor tensor(type, shape);
      T* item = tensor.data<T>();
      for (const std::string& value : values) {
        if constexpr (std::is_same_v<T, std::string>) *item++ = value;
        else if constexpr (std::is_floating_point_v<T>) *item++ = static_cast<T>(std::stod(value));
        else *item++ = static_cast<T>(std::stoull(value));
      }
      request.emplace(word.substr(0, equals), std::move(tensor));
    });
  }
  return request;
}

std::string Show(const std::vector<app::Tensor>& tensors) {
  std::ostringstream text;
  text.precision(17);
  for (const app::Tensor& tensor : tensors) {
    ForEachType([&](const char* name, DataType type, auto zero) {
      if (type != tensor.type()) return;
      text << name << "[";
      for (std::size_t i = 0; i < tensor.shape().size(); ++i) text << (i ? "," : "") << tensor.shape()[i];
      text << "]:";
      for (std::size_t i = 0; i < tensor.size(); ++i) {
        text << (i ? "," : "") << tensor.data<decltype(zero)>()[i];
      }
      text << " ";
    });
  }
  return text.str();
}

app::Model Load(const Words& words) {
  app::Options options;
  for (const std::string& word : words) {
    if (word.rfind("threads=", 0) == 0) options.threads = std::stoi(word.substr(8));
  }
#define X(model) if (words[0] == #model) return app::model::Load(options);
  MODELS
  throw std::logic_error("no model " + words[0]);
}

// Each HANDLE:REQUEST runs in a thread of its own, and must get what it gets alone.
std::string Together(const Words& words) {
  const auto attempt = [](const std::string& word) -> std::string {
    const std::size_t colon = word.find(':');
    try {
      return Show(handles.at(word.substr(0, colon)).Run(Read({word.substr(colon + 1)})));
    } catch (const app::InputError&) {
      return "InputError";
    } catch (const app::DeploymentError&) {
      return "DeploymentError";
    }
  };
  Words alone;
  for (const std::string& word : words) alone.push_back(attempt(word));
  std::atomic<int> differences{0};
  std::vector<std::thread> threads;
  for (std::size_t i = 0; i < words.size(); ++i) {
    threads.emplace_back([&, i] {
      for (int round = 0; round < 25; ++round) differences += attempt(words[i]) != alone[i];
    });
  }
  for (std::thread& thread : threads) thread.join();
  return differences ? "different" : "same";
}

std::string Do(const std::string& verb, const Words& words) {
  const std::string first = words.empty() ? "" : words[0];
  const Words rest(words.begin() + !words.empty(), words.end());
  if (const char* reply = do_to_process(verb.c_str(), first.c_str())) return reply;
  if (verb == "together") return Together(words);
  if (verb == "earlier") return Show(kept.front());
  if (verb == "threads") return std::to_string(std::max(handles.at(first).info().threads, 1));
  if (verb == "run") {
    kept.push_back(handles.at(first).Run(Read(rest)));
    if (kept.size() > 2) kept.pop_front();
    return Show(kept.back());
  }
  if (verb == "named") {
    app::Model& model = handles.at(first);
    const std::vector<app::Tensor> outputs = model.Run(Read(rest));
    std::string text;
    for (const auto& name : model.output_names()) text += Show({outputs.at(model.output_index(name))});
    return text;
  }
  if (verb == "names") {
    std::string text;
    for (const auto& name : handles.at(first).input_names()) text += (text.empty() ? "" : ",") + name;
    return text + " " + std::to_string(handles.at(first).output_names().size());
  }
  if (verb == "load") handles.insert_or_assign(first, Load(rest));
  else if (verb == "clone") handles.insert_or_assign(first, handles.at(rest[0]).Clone());
  else if (verb == "close") handles.at(first).Close();
  else if (verb == "apply_env") app::ApplyEnv();
  else if (verb == "check") app::Check();
  else throw std::logic_error("no command " + verb);
  return "";
}

}  // namespace

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    const bool is_path = line.rfind("chdir ", 0) == 0;  // which may hold spaces
    const Words words = is_path ? Words{"chdir", line.substr(6)} : Split(line, ' ');
    try {
      reply("ok", Do(words[0], {words.begin() + 1, words.end()}).c_str());
    } catch (const app::InputError& error) {
      reply("InputError", error.what());
    } catch (const app::DeploymentError& error) {
      reply("DeploymentError", error.what());
    }
  }
}
