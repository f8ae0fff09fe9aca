"""Does the commands of scenarios.toml with the generated Python, a line at a time.

A reply is a line of stdout that starts with "@ ", then "ok" or the name of an exception. A tensor
is one word, such as float32[1,2]:0.5,1.
"""

import ctypes
import locale
import os
import re
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import app

handles, kept = {}, []


def read(words):
    import numpy as np

    feed = {}
    for word in words:
        name, _, text = word.partition("=")
        if text.startswith("py:"):
            feed[name] = eval(text[3:], {"np": np})
            continue
        dtype, shape, values = re.fullmatch(r"(\w+)\[(.*?)\]:(.*)", text).groups()
        items = np.array(values.split(",") if values else [], object if dtype == "text" else None)
        if dtype != "text":
            items = items.astype("int8" if dtype == "bool" else dtype).astype(dtype)
        feed[name] = items.reshape([int(size) for size in shape.split(",") if size])
    return feed


def show(outputs):
    return " ".join(
        f"{'text' if one.dtype == object else one.dtype}[{','.join(map(str, one.shape))}]:"
        + ",".join(str(int(x) if isinstance(x, bool) else x) for x in one.ravel().tolist())
        for one in outputs
    )


def load(handle, model, *words):
    options = dict(word.split("=") for word in words)
    if "threads" in options:
        options["threads"] = int(options["threads"])
    handles[handle] = app.MODELS[model].load(**options)


def run(handle, *words):
    feed = read(words)
    kept[:] = [*kept[-1:], handles[handle].run(feed)]
    return show(kept[-1])


def earlier():
    return show(kept[0])


def named(handle, *words):
    outputs = handles[handle].run(read(words))
    return show(outputs[name] for name in handles[handle].output_names)


def names(handle):
    model = handles[handle]
    return f"{','.join(model.input_names)} {len(model.output_names)}"


def threads(handle):
    return handles[handle].info["threads"] or 1


def clone(handle, original):
    handles[handle] = handles[original].clone()


def close(handle):
    with handles[handle] as model:
        assert model is handles[handle]


def together(*words):
    """Each HANDLE:REQUEST runs in a thread of its own, and must get what it gets alone."""

    def attempt(word):
        handle, _, request = word.partition(":")
        try:
            return show(handles[handle].run(read([request])))
        except app.DeploymentError as error:
            return type(error).__name__

    alone, start = list(map(attempt, words)), threading.Barrier(len(words))

    def repeat(word, wanted):
        start.wait()
        return all(attempt(word) == wanted for _ in range(25))

    with ThreadPoolExecutor(len(words)) as pool:
        return "same" if all(pool.map(repeat, words, alone)) else "different"


def fork():
    """The child takes the next commands, up to `exit`; then the parent tells how it ended."""
    child = os.fork()
    if child:
        return f"status {os.waitpid(child, 0)[1]}"
    signal.alarm(30)
    return None


def exit():
    sys.exit(0)


def chdir(*words):
    os.chdir(" ".join(words))


def limit(size):
    import resource  # which Windows lacks

    most = resource.RLIM_INFINITY
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(size) or most, most))


def state():
    """The handlers of signals and their stack, and the locale."""
    action, found = (ctypes.c_size_t * 32)(), []
    for number in range(1, 32):
        ctypes.CDLL(None).sigaction(number, None, action)
        found.append(action[0])
    ctypes.CDLL(None).sigaltstack(None, action)
    return f"{found} {action[0]} {locale.setlocale(locale.LC_ALL)}"


def customs():
    """Sets those as an application does."""
    locale.setlocale(locale.LC_ALL, "C.UTF-8")
    for number in signal.SIGTERM, signal.SIGABRT, signal.SIGUSR1:
        signal.signal(number, lambda *_: None)


def getenv(name):
    return os.environ.get(name, "unset")


def setenv(word):
    os.environ.update([word.split("=")])


def unsetenv(name):
    del os.environ[name]


apply_env, check = app.apply_env, app.check

for line in iter(sys.stdin.readline, ""):
    verb, *words = line.split()
    try:
        reply = f"ok {globals()[verb](*words) or ''}"
    except app.DeploymentError as error:
        reply = f"{type(error).__name__} {error}".replace("\n", "\\n")
    print(f"\n@ {reply}", flush=True)
