"""A few of PyTorch's own kernels, checked against the CPU."""

import torch

torch.manual_seed(1)
values = torch.rand(512, 512)


def compute(x):
    return torch.softmax((x * 2 + x.t()).relu(), dim=1).sum(dim=0)


torch.testing.assert_close(compute(values.cuda()).cpu(), compute(values), rtol=1e-4, atol=1e-5)
print("torch: correct")
