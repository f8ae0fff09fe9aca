// A library of one op for OpenVINO, test:Triple.
#include <openvino/core/extension.hpp>
#include <openvino/core/op_extension.hpp>
#include <openvino/frontend/onnx/extension/op.hpp>
#include <openvino/op/op.hpp>

class Triple : public ov::op::Op {
 public:
  OPENVINO_OP("Triple");

  Triple() = default;
  explicit Triple(const ov::Output<ov::Node>& input) : Op({input}) {
    constructor_validate_and_infer_types();
  }

  void validate_and_infer_types() override {
    set_output_type(0, get_input_element_type(0), get_input_partial_shape(0));
  }
  std::shared_ptr<ov::Node> clone_with_new_inputs(const ov::OutputVector& inputs) const override {
    return std::make_shared<Triple>(inputs.at(0));
  }
  bool visit_attributes(ov::AttributeVisitor&) override { return true; }
  bool has_evaluate() const override { return true; }
  bool evaluate(ov::TensorVector& outputs, const ov::TensorVector& inputs) const override {
    outputs[0].set_shape(inputs[0].get_shape());
    for (size_t i = 0; i < inputs[0].get_size(); ++i) {
      outputs[0].data<float>()[i] = 3 * inputs[0].data<const float>()[i];
    }
    return true;
  }
};

OPENVINO_CREATE_EXTENSIONS(std::vector<ov::Extension::Ptr>({
    std::make_shared<ov::OpExtension<Triple>>(),
    std::make_shared<ov::frontend::onnx::OpExtension<Triple>>("Triple", "test"),
}));
