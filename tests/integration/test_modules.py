"""--by module and --by op, with a real PyTorch for the CPU whose operators launch on the fake GPU."""

import textwrap

import pytest
from python_scripts import WITH_TORCH, Script, launches_by, rows_by

pytestmark = pytest.mark.parametrize("python", WITH_TORCH.values(), ids=WITH_TORCH)

MODEL = """
import threading
import torch
from torch import nn
import fake_gpu

torch.backends.mkldnn.enabled = False

class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.up, self.down = nn.Linear(32, 64, bias=False), nn.Linear(64, 32, bias=False)
        self.gate = nn.Linear(32, 64, bias=False)

    def forward(self, x):
        return x + self.down(self.up(x) * nn.ReLU()(self.gate(x)))  # block

class Net(nn.Module):
    def __init__(self, words=128):
        super().__init__()
        self.layers = nn.ModuleList(Block() for _ in range(3))
        self.lm_head = nn.Linear(32, words, bias=False)
        self.run = lambda layer, x: layer(x)

    def forward(self, x):
        for layer in self.layers:
            x = self.run(layer, x)
        return self.lm_head(x)  # head

net = Net()
x = torch.ones(2, 8, 32, requires_grad=True)

def elsewhere(work):
    thread = threading.Thread(target=work)
    thread.start()
    while thread.is_alive():
        thread.join(0.001)
"""
LAYER, HEAD = 2 * 16 * 32 * 64, 2 * 16 * 32 * 128
PRODUCTS = ["layers.*.up", "layers.*.gate", "layers.*.down"]


@pytest.fixture
def train(workspace, python):
    def run(text):
        script = Script(workspace, MODEL + textwrap.dedent(text))
        script.run = script.profile(python)
        return script

    return run


def useful_by(workspace, grouping):
    flops = {name: row["useful_flop"]["fp32"] for name, row in rows_by(workspace, grouping).items()}
    return {name: count for name, count in flops.items() if count}


def test_backward_work_goes_to_its_forward_module_and_line(workspace, train):
    script = train("""
        optimizer = torch.optim.SGD(net.parameters(), 0.0)
        for _ in range(5):
            for _ in range(2):
                elsewhere(net(x).sum().backward)
            optimizer.step()
            optimizer.zero_grad()
        """)
    assert useful_by(workspace, "module") == {"lm_head": 30 * HEAD} | dict.fromkeys(PRODUCTS, 90 * LAYER)
    assert useful_by(workspace, "line") == {script["head"]: 30 * HEAD, script["block"]: 270 * LAYER}
    assert useful_by(workspace, "op") == {"aten::mm": 30 * HEAD + 270 * LAYER}
    assert {"aten::mul", "aten::add", "aten::add_"} <= launches_by(workspace, "op").keys()
    launches = launches_by(workspace, "module")
    assert launches["layers.*.gate"] == 3 * (30 + 5)  # with the sums of its gradients
    assert launches["(optimizer)"] == 5 * 10
    assert launches.keys() <= {"lm_head", *PRODUCTS, "layers.*", "Net", "(optimizer)", "(no module)"}
    assert "Whose work: flopstat report out --by module" in script.run.text
    assert "layers.*.down" in script.run.text


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointed_work_is_its_modules(workspace, train, reentrant):
    script = train(f"""
        from torch.utils.checkpoint import checkpoint
        net.run = lambda layer, x: checkpoint(layer, x, use_reentrant={reentrant})
        elsewhere(net(x).sum().backward)
        """)
    useful = useful_by(workspace, "module")
    assert useful["layers.*.up"] == useful["layers.*.gate"] == 12 * LAYER
    assert useful["lm_head"] == 3 * HEAD
    assert useful.keys() == {"lm_head", *PRODUCTS}
    assert sum(useful.values()) == script.run.totals["useful_flop"]["fp32"]


def test_a_compiled_module_has_its_childrens_work(workspace, train):
    train("""
        for index, layer in enumerate(net.layers):
            net.layers[index] = torch.compile(layer, backend="aot_eager")
        for _ in range(4):
            elsewhere(net(x).sum().backward)
        """)
    assert useful_by(workspace, "module") == {"lm_head": 12 * HEAD, "layers.* (compiled)": 108 * LAYER}


def test_a_whole_compiled_model_keeps_its_name(workspace, train):
    train("""
        compiled = torch.compile(net, backend="aot_eager")
        elsewhere(compiled(x).sum().backward)
        """)
    assert useful_by(workspace, "module") == {"Net (compiled)": 3 * HEAD + 27 * LAYER}


def test_a_captured_step_keeps_its_modules(workspace, train):
    train("""
        fake_gpu.begin_capture()
        net(x).sum().backward()
        graph = fake_gpu.end_capture()
        for _ in range(7):
            fake_gpu.replay(graph)
        """)
    assert useful_by(workspace, "module") == {"lm_head": 21 * HEAD} | dict.fromkeys(PRODUCTS, 63 * LAYER)


def test_a_model_on_another_thread_is_named(workspace, train):
    train("elsewhere(lambda: [net(x) for _ in range(300)])")
    assert useful_by(workspace, "module") == {"lm_head": 300 * HEAD} | dict.fromkeys(PRODUCTS, 900 * LAYER)


def test_models_that_come_and_go_are_not_confused(workspace, train):
    script = train("""
        import copy, gc, pickle, weakref
        class Critic(nn.Sequential): pass
        for _ in range(20):
            for kind, width in ((nn.Sequential, 64), (Critic, 128)):
                model = kind(nn.Linear(32, width, bias=False), nn.Linear(width, 16, bias=False))
                nn.MSELoss()(model(x), x[..., :16])
                pickle.dumps(copy.deepcopy(model))
                alive = weakref.ref(model[0])
                del model
                assert alive() is None
        """)
    assert script.run.status == 0
    shares = {"Sequential.0": 20, "Sequential.1": 10, "Critic.0": 40, "Critic.1": 20}
    assert useful_by(workspace, "module") == {name: share * LAYER for name, share in shares.items()}


def test_a_finding_names_its_module_and_line(workspace, train):
    script = train("""
        net = Net(words=4096)
        for _ in range(3):
            net(x).sum().backward()
        """)
    finding = script.run.report["findings"][0]
    assert (finding["cause"], finding["where"], finding["line"]) == ("small_grid", "lm_head", script["head"])


def test_a_module_that_is_added_later_is_named(workspace, train):
    train("""
        net(x)
        net.lm_head = nn.Sequential(nn.Linear(32, 128, bias=False))
        for _ in range(2):
            net(x)
        """)
    assert useful_by(workspace, "module") == {"lm_head": HEAD, "lm_head.0": 2 * HEAD} | dict.fromkeys(
        PRODUCTS, 9 * LAYER
    )


def test_second_derivatives_go_to_their_modules(workspace, train):
    script = train("""
        def penalise():
            (slope,) = torch.autograd.grad(net(x).square().sum(), x, create_graph=True)
            slope.square().sum().backward()
        penalise()
        """)
    useful = useful_by(workspace, "module")
    assert useful == {"lm_head": 6 * HEAD} | dict.fromkeys(PRODUCTS, 18 * LAYER)
    assert sum(useful.values()) == script.run.totals["useful_flop"]["fp32"]


def test_layers_with_one_call_and_kernel_keep_their_own_operators(workspace, train):
    train("nn.Sequential(nn.Linear(32, 64, bias=False), nn.Linear(64, 32))(x)")
    assert useful_by(workspace, "op") == {"aten::mm": LAYER, "aten::addmm": LAYER}


def test_threads_that_come_and_go_keep_their_backward_work(workspace, train):
    train("""
        net(x)
        for _ in range(10):
            elsewhere(lambda: net(x).sum().backward())
        """)
    assert useful_by(workspace, "module") == {"lm_head": 31 * HEAD} | dict.fromkeys(PRODUCTS, 93 * LAYER)
