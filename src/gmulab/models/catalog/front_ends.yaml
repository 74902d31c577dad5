# The study `front_ends`: the CNN behind a fixed filter.
low_pass_cnn:
  label: Low-pass filter
  builder: gmulab.models.front_ends:filtered_cnn
  options: {front_end: low_pass}
  example: [1, 28, 28]
centre_surround_cnn:
  label: Centre-surround filter
  builder: gmulab.models.front_ends:filtered_cnn
  options: {front_end: centre_surround}
  example: [1, 28, 28]
local_contrast_cnn:
  label: Local contrast normalisation
  builder: gmulab.models.front_ends:filtered_cnn
  options: {front_end: local_contrast}
  example: [1, 28, 28]
pixel_dither_cnn:
  label: Control, dither for each pixel
  role: control
  builder: gmulab.models.front_ends:filtered_cnn
  options: {front_end: pixel_dither, unit: normalized, dither: 0}
  example: [1, 28, 28]
