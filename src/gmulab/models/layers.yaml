# The first layers that come with gmulab. Yours go under `layers` in config/config.yaml, in the same form.
convolution: {class: "torch.nn:Conv2d", label: Convolution}
# A GMU is nonlinear already, so no ReLU follows it.
gmu: {class: "gmulab.nn.conv:GMUConv2d", label: GMU, options: {order: 3}, relu: false}
normalized: {class: "gmulab.nn.control:NormalizedConv2d", label: Control}
gain_control: {class: "gmulab.nn.gain:GainControlConv2d", label: Gain control}
