"""A second device, `fake`, that computes on the CPU but refuses to mix devices, as CUDA does.

Importing this changes torch for good, so do it in a process of its own.
"""

from collections import Counter

import torch
from torch.utils import backend_registration

aten = torch.ops.aten
_TAKE_INDICES_FROM_THE_CPU = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
_TAKE_NO_CPU_SCALARS = {aten.stack, aten.cat}
_ANSWER_THE_HOST = {aten._local_scalar_dense, aten.equal, aten.nonzero, aten.masked_select}
_ANSWER_THE_HOST |= {aten._unique2, aten.unique_consecutive, aten.bincount}
_ONLY_ALLOCATE = {aten.empty_like, aten.new_empty, aten.new_empty_strided}

COSTS = Counter()
"""What a GPU would pay for: `launches`, `copies` to it, and `waits` of the host for its answer."""


class _Backend(backend_registration._DummyBackendModule):
    """Its random numbers are the CPU's, so it has no generator of its own."""

    def manual_seed(self, seed):
        pass

    def get_rng_state(self, device=None):
        return torch.empty(0)

    def set_rng_state(self, state, device=None):
        pass


backend_registration._setup_privateuseone_for_python_backend("fake", _Backend())


class FakeTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, real):
        layout = {"strides": real.stride(), "storage_offset": real.storage_offset()}
        fake = cls._make_wrapper_subclass(
            cls, real.shape, dtype=real.dtype, device="fake:0", **layout
        )
        fake.real_tensor = real
        return fake

    def __tensor_flatten__(self):
        return ["real_tensor"], None

    @staticmethod
    def __tensor_unflatten__(parts, *_):
        return FakeTensor(parts["real_tensor"])

    def tolist(self):
        COSTS["waits"] += 1
        return self.real_tensor.tolist()

    def untyped_storage(self):
        return self.real_tensor.untyped_storage()

    @classmethod
    def __torch_dispatch__(cls, operator, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        target = kwargs.get("device")
        leaves_the_device = target is not None and target.type == "cpu"
        if operator.overloadpacket is not aten.copy_ and not leaves_the_device:
            _require_one_device(operator, args, kwargs)
        COSTS["waits" if leaves_the_device else _cost(operator, args, kwargs)] += 1
        if target is not None:
            kwargs["device"] = torch.device("cpu")
        result = operator(*_real(args), **{key: _real(value) for key, value in kwargs.items()})
        if operator._schema.is_mutable:
            return None if result is None else args[0]
        return result if leaves_the_device else _fake(result)


def _cost(operator, args, kwargs):
    """The host also waits wherever a result's size depends on numbers that are on the device."""
    family = operator.overloadpacket
    if family is aten.copy_ and type(args[0]) is not type(args[1]):
        return "copies" if isinstance(args[0], FakeTensor) else "waits"
    indices = args[1] if family in _TAKE_INDICES_FROM_THE_CPU else ()
    has_mask = any(index is not None and index.dtype == torch.bool for index in indices)
    lacks_size = family is aten.repeat_interleave and kwargs.get("output_size") is None
    if has_mask or lacks_size or family in _ANSWER_THE_HOST:
        return "waits"
    return "free" if operator.is_view or family in _ONLY_ALLOCATE else "launches"


def _real(value):
    if isinstance(value, list | tuple):
        return [_real(each) for each in value]
    return value.real_tensor if isinstance(value, FakeTensor) else value


def _fake(value):
    if isinstance(value, list | tuple):
        return type(value)(map(_fake, value))
    return FakeTensor(value) if isinstance(value, torch.Tensor) else value


def _leaves(value):
    """As torch's `tree_leaves`, which takes far longer than most operators."""
    is_nested = isinstance(value, list | tuple)
    return [leaf for each in value for leaf in _leaves(each)] if is_nested else [value]


def _require_one_device(operator, args, kwargs):
    family = operator.overloadpacket
    is_indexing = family in _TAKE_INDICES_FROM_THE_CPU
    operands = _leaves((args[:1], args[2:]) if is_indexing else (args, *kwargs.values()))
    for place, operand in enumerate(operands):
        is_written = place == 0 and (is_indexing or operator._schema.is_mutable)
        if isinstance(operand, torch.Tensor) and not isinstance(operand, FakeTensor):  # noqa: SIM102
            if operand.dim() or is_written or family in _TAKE_NO_CPU_SCALARS:
                raise RuntimeError(f"{operator} was given tensors on two devices")


def _made_on_the_cpu(factory):
    return lambda *args, dtype=None, **_: FakeTensor(factory(*args, dtype=dtype))


def _copy(source, target, non_blocking=False):
    COSTS["copies" if isinstance(target, FakeTensor) else "waits"] += 1
    _real(target).copy_(_real(source))
    return target


_KERNELS = torch.library.Library("aten", "IMPL")
for _name, _kernel in {
    "empty.memory_format": _made_on_the_cpu(torch.empty),
    "empty_strided": _made_on_the_cpu(torch.empty_strided),
    "arange": _made_on_the_cpu(torch.arange),
    "arange.start_step": _made_on_the_cpu(torch.arange),
    "_copy_from": _copy,
}.items():
    _KERNELS.impl(_name, _kernel, "PrivateUse1")


def _unfused_gru(cell, inputs, memory):
    """Off the CPU, torch calls a fused kernel that the CPU lacks."""
    fresh = torch.addmm(cell.bias_ih, inputs, cell.weight_ih.T).chunk(3, 1)
    kept = torch.addmm(cell.bias_hh, memory, cell.weight_hh.T).chunk(3, 1)
    reset, update = ((fresh[gate] + kept[gate]).sigmoid() for gate in (0, 1))
    return torch.lerp((fresh[2] + reset * kept[2]).tanh(), memory, update)


def _swap_unless_there(first, second, swap=torch.utils.swap_tensors):
    if not (isinstance(first, FakeTensor) and isinstance(second, FakeTensor)):
        swap(first, second)


def costs_of_an_update(game, folder):
    """Those of the third, with the snapshot after it, in few games of the built-in config."""
    from chinchon_training import load_config, train

    totals = []

    def note(metrics, network):
        totals.append(COSTS.copy())
        return len(totals) < 3

    config = load_config(game, games=64, device="fake", monitor="", steps=10**6)
    train(config, folder, quiet=True, callbacks=[note])
    return totals[2] - totals[1]


torch.nn.GRUCell.forward = _unfused_gru
torch.utils.swap_tensors = _swap_unless_there
