"""Small models in PaddleX's folders, whose answers can be told from their inputs."""

from tests.harness.pipelines import own_model

# Its inputs are out of alphabetical order, and its box is made of the two that look alike.
_BOXES = """
(float[n,2] scale_factor, float[n,3,32,64] image, float[n,2] im_shape) => (float[n,6] b, int32[1] k)
<float[1,2] head = {1, 0.75}, int32[1] one = {1}> {
    b = Concat<axis = 1>(head, scale_factor, im_shape)
    k = Identity(one)
}
"""
_CLASSES = """
(float[n,3,h,w] x) => (float[n,COUNT] y)
<float[3,COUNT] zeros = {ZEROS}, float[COUNT] s = {SCORES}> {
    mean = ReduceMean<axes = [2, 3], keepdims = 0>(x)
    y = Gemm(mean, zeros, s)
}
"""
_MAP = "(float[n,3,h,WIDTH] x) => (float[n,1,h,WIDTH] y) { y = ReduceMean<axes = [1]>(x) }"
_LINE = """
(float[n,3,48,w] x) => (float[n,t,5] y) <int64[3] shape = {0, -1, 5}> { y = Reshape(x, shape) }
"""


def object_detector(folder, architecture="RT-DETR-L"):
    resize = {"type": "Resize", "target_size": [32, 64], "keep_ratio": False, "interp": 2}
    steps = [
        resize,
        {"type": "NormalizeImage", "mean": [0] * 3, "std": [1] * 3},
        {"type": "Permute"},
    ]
    return own_model(folder, _BOXES, architecture, Preprocess=steps, label_list=["cat", "text"])


def classifier(folder, architecture, labels, answer):
    scores = ", ".join(str(float(label == answer)) for label in labels)
    graph = _CLASSES.replace("COUNT", str(len(labels))).replace("SCORES", scores)
    scale = {"mean": [0] * 3, "std": [1] * 3, "scale": 1 / 255, "order": ""}
    steps = [{"ResizeImage": {"size": [16, 8]}}, {"NormalizeImage": scale}, {"ToCHWImage": None}]
    return own_model(
        folder,
        graph.replace("ZEROS", ", ".join("0" * 3 * len(labels))),
        architecture,
        PreProcess={"transform_ops": steps},
        PostProcess={"Topk": {"topk": 1, "label_list": labels}},
    )


def text_detector(folder, width="w"):
    return own_model(folder, _MAP.replace("WIDTH", width), "PP-OCRv5_mobile_det")


def text_recogniser(folder, characters="abc"):
    listed = {"character_dict": list(characters)}
    return own_model(folder, _LINE, "PP-OCRv5_mobile_rec", PostProcess=listed)


def lay_out(folder):
    """For the checks that run nothing."""
    text_detector(folder / "det")
    text_detector(folder / "fixed", "640")
    text_recogniser(folder / "rec")
    text_recogniser(folder / "long", "abcdef")
    text_recogniser(folder / "mute", "")
    object_detector(folder / "layout", "PP-DocLayout-L")
    classifier(folder / "line", "PP-LCNet_x1_0_textline_ori", ["0", "180"], "0")
    for name in "det", "rec":
        (folder / f"{name}.onnx").write_bytes((folder / name / "inference.onnx").read_bytes())
    (folder / "abc.txt").write_text("a\nb\nc\n")
    (folder / "xyz.txt").write_text("x\ny\nz\n")
    (folder / "a.txt").write_text("a\n")
    return folder
