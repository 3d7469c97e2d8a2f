import jax
import torch
import weights


def test_bfloat16_reaches_torch_and_jax(save):
    path = save(bias=("BF16", [2], b"\x80\x3f\x00\x40"))
    bias = weights.load(path)["bias"]
    assert jax.dlpack.from_dlpack(bias).tolist() == [1, 2]
    assert torch.from_dlpack(bias).dtype == torch.bfloat16


def test_a_write_from_torch_does_not_reach_the_file(save):
    path = save(bias=("U8", [2], b"\1\2"))
    for copy in None, False:
        bias = torch.from_dlpack(weights.load(path)["bias"], copy=copy)
        assert bias.mul_(2).tolist() == [2, 4]
    assert path.read_bytes().endswith(b"\1\2")
