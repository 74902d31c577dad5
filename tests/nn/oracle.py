"""What a layer should return, by NumPy's least squares in float64. It shares no code with the layers."""

import numpy as np
import torch
from torch.nn import functional

ACTIVATIONS = {
    "exp": lambda z: np.exp(-z),
    "neglog": lambda z: -np.log(np.maximum(z, 1e-12)),
    "sqrt": lambda z: np.sqrt(np.maximum(1 - z, 0)),
    "identity": lambda z: z,
}


def array(tensor):
    return tensor.detach().cpu().double().numpy()


def least_squares(layer, vectors):
    """The outputs (n, units) of the layer's units for `vectors` (n, d)."""
    x, columns = array(vectors), []
    for unit, weight in enumerate(array(layer.weight)):
        rows = np.concatenate([weight**power for power in range(1, layer.degree + 1)])
        if layer.constant:
            rows = np.concatenate([rows, np.ones((1, x.shape[1]))])
        rows = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
        target = x if layer.bias is None else x - array(layer.bias)[unit]
        if layer.normalize:
            target = target / target.std(1, ddof=1, keepdims=True)
        if len(rows):
            target = target - np.linalg.lstsq(rows.T, target.T, rcond=1e-12)[0].T @ rows
        columns.append(ACTIVATIONS[layer.activation]((target**2).mean(1) / layer.sigma**2))
    return np.stack(columns, 1)


def expected(layer, x, noise=0.0):
    """The layer's output for `x`, with `noise` (d, positions) added to the patches of each image."""
    if not hasattr(layer, "kernel_size"):
        return least_squares(layer, x.reshape(-1, x.shape[-1])).reshape(*x.shape[:-1], -1)
    # An ordinary convolution with one-hot kernels lifts out the patches, whatever the padding.
    d = layer.weight.shape[-1]
    lift = torch.eye(d, dtype=torch.float64).view(d, layer.in_channels, *layer.kernel_size)
    patches = functional.conv2d(x.cpu().double(), lift, None, layer.stride, layer.padding, layer.dilation)
    vectors = (patches.flatten(2) + noise).mT.reshape(-1, d)
    return least_squares(layer, vectors).reshape(len(x), *patches.shape[2:], -1).transpose(0, 3, 1, 2)


def assert_accurate(layer, x, noise=0.0):
    """Within 1e-4. Outputs so large that float32 cannot hold them that closely are held to 1e-6 of their size."""
    wanted = expected(layer, x, noise)
    # Inference takes a path of its own.
    for gradients in True, False:
        with torch.random.fork_rng(), torch.set_grad_enabled(gradients):
            np.testing.assert_allclose(array(layer(x)), wanted, atol=1e-4, rtol=1e-6)


def assert_finite(layer, x):
    """The outputs and every gradient."""
    x = x.clone().requires_grad_()
    y = layer(x)
    gradients = torch.autograd.grad(y, [x, *layer.parameters()], torch.randn_like(y))
    assert all(tensor.isfinite().all() for tensor in (y, *gradients))
