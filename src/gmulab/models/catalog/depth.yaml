# The study `depth`. At one width, each network has the parameters of its family's baseline to within a few percent.

# The baseline of these is depth_cnn.
depth_cnn:
  builder: gmulab.models.depth_cnn:plain_cnn
  example: [1, 28, 28]
  role: baseline
  label: CNN
depth_gmu_first:
  builder: gmulab.models.depth_gmu:gmu_cnn
  options: {layers: [1]}
  example: [1, 28, 28]
  role: gmu
  label: GMU first
depth_gmu_second:
  builder: gmulab.models.depth_gmu:gmu_cnn
  options: {layers: [2]}
  example: [1, 28, 28]
  role: gmu
  label: GMU second
depth_gmu_every:
  builder: gmulab.models.depth_gmu:gmu_cnn
  options: {layers: [1, 2, 3, 4]}
  example: [1, 28, 28]
  role: gmu
  label: GMU throughout
depth_normalized_first:
  builder: gmulab.models.depth_control:normalized_cnn
  example: [1, 28, 28]
  role: control
  label: Normalised first

# The baseline of these is dot_attention. The control has the distance without the subspace.
dot_attention:
  builder: gmulab.models.attention:dot_product_transformer
  example: [1, 28, 28]
  role: baseline
  label: Dot-product attention
subspace_attention:
  builder: gmulab.models.subspace_attention:subspace_transformer
  example: [1, 28, 28]
  role: gmu
  label: Subspace attention
euclidean_attention:
  builder: gmulab.models.subspace_attention:subspace_transformer
  options: {order: 0}
  example: [1, 28, 28]
  role: control
  label: Euclidean attention
